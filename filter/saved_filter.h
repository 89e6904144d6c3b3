// A standalone filter as a file. docs/formats.md describes the bytes.
#pragma once

#include <filesystem>
#include <memory>

#include "filter/stack.h"
#include "tamis/file_system.h"
#include "tamis/status.h"

namespace tamis::internal {

// After an error, `path` is the old file or the new one, whole.
Status SaveBloomStack(const BloomStack& stack, FileSystem& files,
                      const std::filesystem::path& path);

// It takes no more memory than the file's size, whatever the file claims. `path` is for messages.
Result<std::unique_ptr<BloomStack>> ReadBloomStack(const ReadableFile& file,
                                                   const std::filesystem::path& path);

}  // namespace tamis::internal
