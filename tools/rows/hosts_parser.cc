// A hosts file: on each line an address and its names, or, as in many blocklists, one name alone.
#include <algorithm>

#include <fmt/format.h>

#include "tools/common/text.h"
#include "tools/rows/row_parser.h"

namespace tamis::tools {
namespace {

// Bytes above ASCII are allowed, since lists hold international names as they are typed.
bool IsHostName(std::string_view word) {
  return std::ranges::all_of(word, [](char each) {
    return (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z') ||
           (each >= '0' && each <= '9') || each == '.' || each == '-' || each == '_' ||
           static_cast<uint8_t>(each) >= 0x80;
  });
}

class HostsParser final : public RowParser {
 public:
  HostsParser(LineReader& lines, const InputOptions& options) : lines_(lines), options_(options) {}

  std::optional<Row> Next() override {
    while (Trim(names_).empty()) {
      names_ = address_ = "";
      const std::optional<std::string_view> line = lines_.NextFilled();
      if (!line) return std::nullopt;
      ReadLine(*line);
    }
    const std::string_view name = TakeWord(names_);
    if (!IsHostName(name)) Reject(name, "is not a host name");
    return Row{.key = name, .value = address_, .line = lines_.number()};
  }

 private:
  void ReadLine(std::string_view line) {
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (line.find('\r') != std::string_view::npos)
      lines_.RejectRow(lines_.number(), kCarriageReturnComplaint);
    if (options_.comment) line = WithoutComment(line, *options_.comment);
    // Cut at its first mark, such a rule of Adblock would block the whole site that it names.
    const std::string_view whole = WithoutComment(line, "#");
    for (const std::string_view rule : {"##", "#@#", "#?#", "#$#"}) {
      if (whole.find(rule) != std::string_view::npos) Reject(whole, "is an Adblock rule");
    }
    std::string_view rest = line.substr(0, line.find('#'));
    const std::string_view first = TakeWord(rest);
    if (Trim(rest).empty()) {
      if (IsAddress(first)) Reject(first, "is an address without a name");
      names_ = first;
    } else {
      if (!IsAddress(first)) Reject(first, "is not an IP address");
      address_ = first;
      names_ = rest;
    }
  }

  [[noreturn]] void Reject(std::string_view text, std::string_view why) const {
    lines_.RejectRow(
        lines_.number(),
        fmt::format("{} {}{}", Excerpt(text), why,
                    options_.skip_bad_rows ? "" : "; --skip-bad-rows passes over such rows"));
  }

  LineReader& lines_;
  const InputOptions& options_;
  std::string_view address_;
  std::string_view names_;  // those of the line that have not been given yet
};

}  // namespace

std::unique_ptr<RowParser> NewHostsParser(LineReader& lines, const InputOptions& options) {
  return std::make_unique<HostsParser>(lines, options);
}

}  // namespace tamis::tools
