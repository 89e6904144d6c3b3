#include "tools/rows/key_watch.h"

#include <array>
#include <cstddef>

#include <fmt/format.h>

#include "tools/common/text.h"
#include "tools/rows/row_parser.h"

namespace tamis::tools {
namespace {

bool Has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Nearly every doubt needs one of these bytes, which most keys lack.
bool HasTellingByte(std::string_view key) {
  static constexpr auto kTelling = [] {
    std::array<uint8_t, 256> telling{};
    for (const char each : std::string_view(" #!;/|*[{\xef"))
      telling[static_cast<uint8_t>(each)] = 1;
    return telling;
  }();
  uint8_t found = 0;
  for (const char each : key) found |= kTelling[static_cast<uint8_t>(each)];
  return found != 0;
}

bool IsAdblockRule(std::string_view key) {
  if (key.starts_with("||") || key.starts_with("@@|") || key.starts_with("[Adblock")) return true;
  const std::string_view site = key.substr(0, key.find("##"));
  return site.size() < key.size() && Has(site, ".") && !Has(site, " ");
}

bool IsCidrRange(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return false;
  std::string_view rest = text.substr(slash + 1);
  return WholeNumber(TakeWord(rest)).value_or(SIZE_MAX) <= 128 && IsAddress(text.substr(0, slash));
}

// With a tab between them, an address and a name may well be a key and its value, unless the
// address is one of those that blocklists give to every name.
bool IsBlockedHost(const Row& row) {
  return !row.value.empty() &&
         (row.key == "0.0.0.0" || row.key == "127.0.0.1" || row.key == "::1" || row.key == "::");
}

bool IsHostsLine(const Row& row) {
  if (!Has(row.key, " ")) return IsBlockedHost(row);
  std::string_view rest = row.key;
  if (!IsAddress(TakeWord(rest))) return false;
  const std::string_view name = TakeWord(rest);
  return name.empty() ? !row.value.empty() : name.find_first_of("#;") != 0;
}

bool IsJsonLine(std::string_view line) {
  if (!line.starts_with('[') && !line.starts_with('{')) return false;
  const std::string_view rest = Trim(line.substr(1));
  if (rest.empty() || rest.starts_with('"')) return true;
  // A number in brackets alone is more often a footnote or an address.
  const bool numbers =
      rest.front() >= '0' && rest.front() <= '9' && Has(rest, ",") && rest.ends_with(']');
  return line.starts_with('[') && (numbers || rest.starts_with('{') || rest.starts_with('['));
}

// Prose puts a space after its commas, and programs do not.
bool IsCsvLine(const Row& row) {
  const size_t comma = row.key.find(',');
  return row.value.empty() && comma != std::string_view::npos &&
         !row.key.substr(comma).starts_with(", ");
}

// As in an export of one column.
bool IsQuoted(std::string_view key) {
  return key.size() > 2 && key.starts_with('"') && key.ends_with('"');
}

// The mark of a comment that the key seems to be or to end in; empty if there is none. Only the
// commonest mark is doubted without a space after it.
std::string_view CommentMarkOf(std::string_view key) {
  if (Trim(key).starts_with('#') || Has(key, " # ")) return "#";
  if (Has(key, "/") && Has(key, " ; ")) return ";";
  const std::string_view word = TakeWord(key);
  return word == ";" || word == "!" || word == "//" ? word : "";
}

}  // namespace

KeyWatch::KeyWatch(const LineReader& lines, const InputOptions& options, Format format)
    : lines_(lines) {
  if (options.no_warnings || options.hex || format == Format::kLdb || format == Format::kHosts)
    return;
  open_ = ~0U;
  if (format == Format::kJson || format == Format::kJsonLines) {
    Close(kComment);
    Close(kJoint);
    Close(kPadding);
  }
  if (format != Format::kLines || options.format) {
    for (const Doubt doubt : {kHosts, kJson, kLdb, kCsv, kQuoted}) Close(doubt);
  }
  if (options.comment) Close(kComment);
}

void KeyWatch::Look(const Row& row) {
  if (open_ == 0) return;
  if (first_line_ == 0) first_line_ = row.line;
  if (IsOpen(kCsv) && !IsCsvLine(row)) Close(kCsv);
  if (IsOpen(kQuoted) && !IsQuoted(row.key)) Close(kQuoted);
  if (!HasTellingByte(row.key) && !IsBlockedHost(row)) return;
  LookForRules(row);
  if (IsOpen(kComment)) LookForComment(row);
  LookForFormat(row);
  if (row.key.starts_with(' ') || row.key.ends_with(' ')) {
    Tell(kPadding, row, "keeps the space at its end or beginning; --trim drops it");
  }
}

void KeyWatch::Finish() {
  if (first_line_ == 0) return;
  if (IsOpen(kCsv)) {
    lines_.WarnAt(
        first_line_,
        "every line has a comma, and is taken whole as a key; if this is CSV, add --format csv");
  } else if (IsOpen(kQuoted)) {
    lines_.WarnAt(
        first_line_,
        "every key is in quotes, which are kept; if this is CSV or TSV, add --format csv or tsv");
  }
  Close(kCsv);
  Close(kQuoted);
}

void KeyWatch::LookForRules(const Row& row) {
  if (IsAdblockRule(row.key)) {
    Tell(kAdblock, row,
         "is Adblock syntax, but a key matches only the same text, so no name that a rule covers "
         "will be found");
  }
  if (IsOpen(kRange) && IsCidrRange(row.key)) {
    Tell(
        kRange, row,
        "is a CIDR range, but a key matches only the same text, so no address in it will be found");
  }
  if (row.key.starts_with("*.")) {
    Tell(kWildcard, row,
         "has a wildcard, but a key matches only the same text, so no name that it covers will be "
         "found");
  }
  if (IsOpen(kJoint) && Has(row.key, kByteOrderMark) && !row.key.starts_with(kByteOrderMark)) {
    Tell(kJoint, row,
         "has a byte order mark inside it, as when a file without a last line end is joined to "
         "another");
  }
}

void KeyWatch::LookForComment(const Row& row) {
  const std::string_view mark = CommentMarkOf(row.key);
  if (mark.empty()) return;
  Tell(kComment, row,
       fmt::format("is taken as a key; if {0} begins a comment, add --comment '{0}'", mark));
}

void KeyWatch::LookForFormat(const Row& row) {
  if (IsOpen(kHosts) && IsHostsLine(row))
    Tell(kHosts, row, "is taken as a key; if this is a hosts file, add --format hosts");
  if (IsOpen(kJson) && IsJsonLine(row.key)) {
    Close(kCsv);
    Tell(kJson, row,
         "is taken as a key; if this is JSON, add --format jsonl, or --format json for one array");
  }
  if (IsOpen(kLdb) && Has(row.key, kLdbSeparator))
    Tell(kLdb, row, "is taken as a key; if ldb wrote this, add --format ldb");
}

void KeyWatch::Tell(Doubt doubt, const Row& row, std::string_view text) {
  if (!IsOpen(doubt)) return;
  Close(doubt);
  lines_.WarnAt(row.line, fmt::format("{} {}", Excerpt(row.key), text));
}

}  // namespace tamis::tools
