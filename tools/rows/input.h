#pragma once

#include <iconv.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tamis/progress.h"

namespace tamis::tools {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

// A file or a pipe, read in pieces and converted to UTF-8 if it has another encoding. Its calls
// throw a Failure if it cannot be read.
class Input {
 public:
  // A `path` of "-" is standard input.
  Input(const std::string& path, const std::optional<std::string>& encoding);

  // The next piece, which lasts until the next call. Empty at the end, and at bytes that the
  // encoding does not allow.
  std::string_view Read();
  bool undecodable() const { return undecodable_; }

  // Calls `callback` before each read, which may wait, with the bytes so far and a file's size.
  void BeforeRead(ProgressCallback callback) { before_read_ = std::move(callback); }

  // As messages call it.
  const std::string& name() const { return name_; }

 private:
  struct ConverterCloser {
    void operator()(iconv_t converter) const { iconv_close(converter); }
  };

  std::string_view ReadBytes();
  std::string_view Convert();
  [[noreturn]] void FailToRead() const;

  std::string name_;
  File file_;
  std::vector<char> bytes_;
  bool ended_ = false;
  Progress progress_;
  ProgressCallback before_read_;

  std::unique_ptr<void, ConverterCloser> converter_;
  std::string unconverted_;
  std::vector<char> text_;
  bool undecodable_ = false;
};

}  // namespace tamis::tools
