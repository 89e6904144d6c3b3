// Every public header includes this one first, so that an older standard gets one clear message.
#pragma once

// A compiler goes on after #error and buries it under other errors, but a missing file stops it.
#if __cplusplus <= 201703L
#include "Tamis needs C++20. Compile with -std=c++20 or later"
#endif
