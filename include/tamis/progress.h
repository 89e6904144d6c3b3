#pragma once

#include "tamis/require_cxx20.h"

#include <cstdint>
#include <functional>

namespace tamis {

// How far a long call has come, in rows unless it names another unit.
struct Progress {
  uint64_t done = 0;  // it never falls, and never passes `total`
  uint64_t total = 0;
};

// It is called now and then on the thread that waits for the work, and with done == total if the
// work succeeds. It must not throw or close the database. To end the work early, request a stop on
// the std::stop_source whose token the call was given, from the callback or from any other thread.
using ProgressCallback = std::function<void(const Progress&)>;

}  // namespace tamis
