// Saves a standalone filter to a file, and loads it. docs/formats.md describes the bytes.
#pragma once

#include <filesystem>
#include <memory>

#include "filter/stack.h"
#include "tamis/file_system.h"
#include "tamis/status.h"

namespace tamis::internal {

// Replaces the file atomically: even after an error, `path` is the whole old file or the new one.
Status SaveBloomStack(const BloomStack& stack, FileSystem& files,
                      const std::filesystem::path& path);

// Allocates no more memory than the file's size, whatever sizes the file claims. `path` is used
// only in error messages.
Result<std::unique_ptr<BloomStack>> ReadBloomStack(const ReadableFile& file,
                                                   const std::filesystem::path& path);

}  // namespace tamis::internal
