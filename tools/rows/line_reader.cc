#include "tools/rows/line_reader.h"

#include <unistd.h>

#include <algorithm>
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
constexpr size_t kHeadSize = size_t{64} << 10;

// It has no name, so it goes when the process does. Null if it cannot be made.
File OpenScratchFile(const std::filesystem::path& folder) {
  std::string path = folder / "tamis-line-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) return nullptr;
  unlink(path.c_str());
  return File(fdopen(descriptor, "w+b"));
}

}  // namespace

LineReader::LineReader(const std::string& path, const InputOptions& options)
    : options_(options), input_(path, options.encoding) {}

std::string_view LineReader::Peek() {
  while (head_.size() < kHeadSize && head_.find('\n') == std::string::npos) {
    const std::string_view piece = input_.Read();
    if (piece.empty()) break;
    head_ += piece;
  }
  return unread_ = head_;
}

std::optional<std::string_view> LineReader::Next() {
  ++number_;
  follows_crlf_ = false;
  std::string_view line = TakePiece();
  if (ending_ == '\0') {
    if (line.empty()) return std::nullopt;
    line = Gather(line);
  }
  CheckIsText(line);
  if (number_ == 1 && line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

std::optional<std::string_view> LineReader::NextPiece() {
  const bool first = number_ == 0;
  if (ending_ != '\0') ++number_;
  std::string_view piece = TakePiece();
  if (piece.empty() && ending_ == '\0') return std::nullopt;
  if (first && piece.starts_with(kByteOrderMark)) piece.remove_prefix(kByteOrderMark.size());
  return piece;
}

void LineReader::CheckIsText(std::string_view text) const {
  CheckIsNotBinary(text);
  if (IsUtf8(text)) return;
  Refuse(
      "the text is not UTF-8; name its encoding, as in --encoding windows-1252, or give binary "
      "data in hex with --hex");
}

std::string_view LineReader::WithoutJoint(std::string_view line) {
  if (!line.starts_with(kByteOrderMark)) return line;
  if (options_.joined) return line.substr(kByteOrderMark.size());
  if (!std::exchange(warned_of_joint_, true)) {
    WarnAt(number_,
           "a byte order mark begins the row, and is kept; if files were joined, add --joined");
  }
  return line;
}

void LineReader::Release() {
  if (gathered_.size() >= kLongLineSize) std::string().swap(gathered_);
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
  if (!cr_ends_lines_) {
    const std::string_view head = Peek();
    cr_ends_lines_ =
        head.find('\n') == std::string_view::npos && head.find('\r') != std::string_view::npos;
  }
  if (unread_.empty()) unread_ = input_.Read();
  if (ending_ == '\r' && unread_.starts_with('\n')) {
    follows_crlf_ = true;
    unread_.remove_prefix(1);
    if (unread_.empty()) unread_ = input_.Read();
  }
  if (unread_.empty() && input_.undecodable())
    Refuse(fmt::format("the text is not valid {}", *options_.encoding));
  const auto is_end = [](char character) { return character == '\n' || character == '\r'; };
  const std::string_view piece =
      *cr_ends_lines_ ? std::string_view(unread_.begin(), std::ranges::find_if(unread_, is_end))
                      : unread_.substr(0, unread_.find('\n'));
  ending_ = piece.size() < unread_.size() ? unread_[piece.size()] : '\0';
  unread_.remove_prefix(piece.size() + (ending_ != '\0' ? 1 : 0));
  return piece;
}

std::string_view LineReader::Gather(std::string_view beginning) {
  gathered_ = beginning;
  while (ending_ == '\0') {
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
  while (ending_ == '\0') {
    const std::string_view piece = TakePiece();
    if (piece.empty()) break;
    rest += piece.size();
    if (gathered_.size() + rest > max_size()) {
      Refuse(fmt::format("the line is longer than the limit of {} bytes", max_size()));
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

std::string LineReader::Place(uint64_t line, std::string_view text) const {
  return fmt::format("{}, line {}: {}", input_.name(), line, text);
}

void LineReader::RefuseAt(uint64_t line, std::string_view cause) const {
  throw Failure(Place(line, cause));
}

void LineReader::RejectRow(uint64_t line, std::string_view cause) const {
  throw BadRow(Place(line, cause));
}

void LineReader::WarnAt(uint64_t line, std::string_view doubt) const {
  if (!options_.no_warnings) Warn(Place(line, doubt));
}

}  // namespace tamis::tools
