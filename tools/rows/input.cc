#include "tools/rows/input.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <system_error>

#include <fmt/format.h>

#include "tools/common/program.h"

namespace tamis::tools {
namespace {

constexpr size_t kPieceSize = size_t{64} << 10;

// Throws if `beginning` is that of a file which holds its text in some packed form.
void RefuseIfPacked(std::string_view name, std::string_view beginning) {
  const auto refuse = [name](std::string_view program) {
    throw Failure(
        fmt::format("{0} is compressed with {1}; unpack it first, with {1} -d", name, program));
  };
  if (beginning.starts_with("\x1f\x8b\x08")) refuse("gzip");
  if (beginning.starts_with("\x28\xb5\x2f\xfd")) refuse("zstd");
  if (beginning.starts_with("\xfd\x37\x7a\x58\x5a")) refuse("xz");
  if (beginning.starts_with("BZh") && beginning.size() > 4 &&
      beginning.substr(4).starts_with("1AY&SY"))
    refuse("bzip2");
  if (beginning.starts_with("PK\x03\x04")) {
    throw Failure(fmt::format(
        "{} is a zip archive or a spreadsheet's own file; unzip it, or save it as CSV", name));
  }
}

}  // namespace

Input::Input(const std::string& path, const std::optional<std::string>& encoding)
    : name_(path == "-" ? "standard input" : path), bytes_(kPieceSize) {
  if (encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding->c_str());
    if (reinterpret_cast<intptr_t>(converter) == -1) {
      throw Failure(Excerpt(*encoding) + " is not an encoding that iconv --list names");
    }
    converter_.reset(converter);
    text_.resize(kPieceSize);
  }
  file_.reset(path == "-" ? stdin : std::fopen(path.c_str(), "rb"));
  struct stat status = {};
  if (file_ == nullptr || fstat(fileno(file_.get()), &status) != 0) FailToRead();
  if (S_ISREG(status.st_mode)) progress_.total = static_cast<uint64_t>(status.st_size);
}

std::string_view Input::Read() {
  if (converter_ == nullptr) return ReadBytes();
  while (!undecodable_) {
    if (const std::string_view text = Convert(); !text.empty() || ended_ || undecodable_)
      return text;
    unconverted_ += ReadBytes();
    undecodable_ = ended_ && !unconverted_.empty();
  }
  return {};
}

std::string_view Input::Convert() {
  char* from = unconverted_.data();
  size_t left = unconverted_.size();
  char* to = text_.data();
  size_t room = text_.size();
  // At the end, some encodings still hold back a letter that an accent might have followed.
  const size_t result = iconv(converter_.get(), ended_ ? nullptr : &from, &left, &to, &room);
  const std::string_view text(text_.data(), text_.size() - room);
  undecodable_ = result == static_cast<size_t>(-1) && errno == EILSEQ && text.empty();
  unconverted_.erase(0, unconverted_.size() - left);
  return text;
}

// Not through fread, which would wait for a pipe to fill the buffer.
std::string_view Input::ReadBytes() {
  if (ended_) return {};
  if (before_read_) before_read_(progress_);
  CheckInterrupt();
  const ssize_t size = read(fileno(file_.get()), bytes_.data(), bytes_.size());
  // Ctrl-C also ends the writer of a pipe, which must not pass for the end of the input.
  CheckInterrupt();
  if (size < 0) FailToRead();
  ended_ = size == 0;
  const std::string_view bytes(bytes_.data(), static_cast<size_t>(size));
  if (progress_.done == 0) RefuseIfPacked(name_, bytes);
  progress_.done += bytes.size();
  return bytes;
}

void Input::FailToRead() const {
  throw Failure(fmt::format("cannot read {}: {}", name_, std::generic_category().message(errno)));
}

}  // namespace tamis::tools
