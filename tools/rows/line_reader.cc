#include "tools/rows/line_reader.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <fmt/format.h>

#include "tools/common/program.h"
#include "tools/rows/format.h"

namespace tamis::tools {
namespace {

constexpr size_t kLongLineSize = size_t{4} << 20;

// It has no name, so it goes when the process does. Null if it cannot be made.
File OpenScratchFile(const std::filesystem::path& folder) {
  std::string path = folder / "tamis-line-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) return nullptr;
  unlink(path.c_str());
  return File(fdopen(descriptor, "w+b"));
}

}  // namespace

LineReader::LineReader(const std::string& path, const std::optional<std::string>& encoding,
                       size_t max_size)
    : input_(path, encoding), encoding_(encoding), max_size_(max_size) {}

std::optional<std::string_view> LineReader::Next() {
  ++number_;
  std::string_view line = TakePiece();
  if (!line_ended_) {
    if (line.empty()) return std::nullopt;
    line = Gather(line);
  }
  CheckIsNotBinary(line);
  if (!IsUtf8(line)) {
    Refuse(
        "the text is not UTF-8; name its encoding, as in --encoding windows-1252, or give binary "
        "data in hex with --hex");
  }
  if (number_ == 1 && line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

std::optional<std::string_view> LineReader::NextFilled() {
  while (std::optional<std::string_view> line = Next()) {
    if (line->ends_with('\r')) line->remove_suffix(1);
    if (!Trim(*line).empty()) return line;
  }
  return std::nullopt;
}

// What the input has of the present line. If that is empty and the line has not ended, the input
// has.
std::string_view LineReader::TakePiece() {
  if (unread_.empty()) unread_ = input_.Read();
  if (input_.undecodable()) Refuse(fmt::format("the text is not valid {}", *encoding_));
  const std::string_view piece = unread_.substr(0, unread_.find('\n'));
  line_ended_ = piece.size() < unread_.size();
  unread_.remove_prefix(piece.size() + (line_ended_ ? 1 : 0));
  return piece;
}

std::string_view LineReader::Gather(std::string_view beginning) {
  gathered_ = beginning;
  while (!line_ended_) {
    if (gathered_.size() >= kLongLineSize) {
      CheckIsNotBinary(gathered_);
      if (check_long_line_) check_long_line_(gathered_);
      GatherThroughFile();
      break;
    }
    const std::string_view piece = TakePiece();
    if (piece.empty()) break;
    gathered_ += piece;
  }
  return gathered_;
}

void LineReader::GatherThroughFile() {
  const std::filesystem::path folder = std::filesystem::temp_directory_path();
  const auto require = [&](bool done) {
    if (done) return;
    Refuse(fmt::format("cannot keep this long line in {}: {}", folder.string(),
                       std::generic_category().message(errno)));
  };
  const File file = OpenScratchFile(folder);
  require(file != nullptr);
  size_t rest = 0;
  while (!line_ended_) {
    const std::string_view piece = TakePiece();
    if (piece.empty()) break;
    rest += piece.size();
    if (gathered_.size() + rest > max_size_) {
      Refuse(fmt::format("the line is longer than the limit of {} bytes", max_size_));
    }
    require(std::fwrite(piece.data(), 1, piece.size(), file.get()) == piece.size());
  }
  require(std::fseek(file.get(), 0, SEEK_SET) == 0);
  const size_t held = gathered_.size();
  gathered_.resize(held + rest);
  require(std::fread(gathered_.data() + held, 1, rest, file.get()) == rest);
}

void LineReader::CheckIsNotBinary(std::string_view text) const {
  if (number_ == 1 && (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))) {
    Refuse("the text is UTF-16; add --encoding UTF-16");
  }
  if (text.find('\0') == std::string_view::npos) return;
  if (text == kFailedDumpLine) Refuse("the dump that wrote this failed here");
  Refuse(
      "a NUL byte; name the encoding of text, as in --encoding UTF-16LE, or give binary data in "
      "hex with --hex");
}

void LineReader::RefuseAt(uint64_t line, std::string_view cause) const {
  throw Failure(fmt::format("{}, line {}: {}", input_.name(), line, cause));
}

}  // namespace tamis::tools
