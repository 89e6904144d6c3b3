#include "tools/rows/row_writer.h"

#include <csv.h>

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "tools/common/program.h"

namespace tamis::tools {
namespace {

// A memchr for each character is many times quicker than find_first_of.
bool HasAny(std::string_view text, std::string_view characters) {
  return std::ranges::any_of(characters, [text](char character) {
    return text.find(character) != std::string_view::npos;
  });
}

bool IsText(std::string_view bytes) {
  return bytes.find('\0') == std::string_view::npos && IsUtf8(bytes);
}

// Some spreadsheets drop the spaces before a formula, and take the full-width signs for the plain.
bool MayBeFormula(std::string_view text) {
  if (HasAny(text.substr(0, 1), "\t\r\n")) return true;
  constexpr std::array<std::string_view, 8> kSigns = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  return std::ranges::any_of(kSigns, [text](auto sign) { return Trim(text).starts_with(sign); });
}

}  // namespace

void RowWriter::WriteHeader() { out_.Print("key{}value\n", delimiter()); }

void RowWriter::Write(const Row& row) {
  if (notation_.escaped) {
    WriteAsItIs({.key = Escape(row.key), .value = Escape(row.value), .expiry = row.expiry});
  } else {
    WriteAsItIs(row);
  }
}

void RowWriter::WriteAsItIs(const Row& row) {
  if (row.expiry && format_ != Format::kJsonLines) {
    Refuse(row, "it expires", "use --format jsonl, which keeps the expiry, or --drop-ttl");
  }
  line_.clear();
  if (format_ == Format::kJsonLines) {
    FormatJson(row);
  } else if (notation_.hex) {
    FormatLine(ToHex(row.key), ToHex(row.value));
  } else if (const std::string_view obstacle = Obstacle(row); !obstacle.empty()) {
    Refuse(row, obstacle, "use --hex or --format jsonl");
  } else if (out_.terminal() && !notation_.escaped) {
    FormatLine(Escape(row.key), Escape(row.value));
  } else {
    FormatLine(row.key, row.value);
  }
  if (line_.size() > MaxRowText(notation_.hex)) Refuse(row, "its text is too long", "use --hex");
  line_ += '\n';
  out_.Write(line_);
  ++rows_;
}

void RowWriter::Finish() {
  if (format_ == Format::kLdb) out_.Print("{}{}\n", kLdbCountLine, rows_);
}

void RowWriter::MarkFailed() {
  if (!out_.terminal()) out_.Print("{}\n", kFailedDumpLine);
}

// Why the row would not read back from plain text; empty if it would.
std::string_view RowWriter::Obstacle(const Row& row) const {
  if (!IsText(row.key) || !IsText(row.value)) return "it is not text";
  if (format_ == Format::kCsv || format_ == Format::kTsv) return "";
  if (HasAny(row.key, "\r\n") || HasAny(row.value, "\r\n")) return "it has a line break";
  if (rows_ == 0 && row.key.starts_with(kByteOrderMark)) return "it begins with a byte order mark";
  if (format_ == Format::kLines) {
    if (HasAny(row.key, "\t")) return "its key has a tab";
    if (Trim(row.key).empty() && Trim(row.value).empty()) return "it would be a blank line";
    return "";
  }
  if (row.key.find(kLdbSeparator) != std::string_view::npos ||
      row.key.ends_with(kLdbSeparator.substr(0, kLdbSeparator.size() - 1))) {
    return "its key has the separator";
  }
  return rows_ == 0 && LooksLikeLdbHex(row) ? "it would be taken for hex" : "";
}

void RowWriter::FormatLine(std::string_view key, std::string_view value) {
  if (format_ == Format::kLdb) {
    line_.append(key).append(kLdbSeparator).append(value);
  } else if (format_ == Format::kLines) {
    line_.append(key).append(value.empty() ? "" : "\t").append(value);
  } else {
    AppendField(key, /*is_key=*/true);
    line_ += delimiter();
    AppendField(value, /*is_key=*/false);
  }
}

void RowWriter::FormatJson(const Row& row) {
  Json json = Json::Object();
  notation_.Set(json, "key", row.key);
  notation_.Set(json, "value", row.value);
  if (row.expiry) json.Set(kExpiryMember, row.expiry->time_since_epoch().count());
  line_ = json.ToString(/*ascii_only=*/out_.terminal());
}

void RowWriter::AppendField(std::string_view text, bool is_key) {
  std::string guarded;
  if (guard_formulas_ && MayBeFormula(text)) text = guarded.append("'").append(text);
  // Unquoted, such a key could make its line pass for a blank one, or for the opening of a file.
  const bool misleads = is_key && (Trim(text).empty() || text.starts_with(kByteOrderMark) ||
                                   text == kExcelDelimiterLine);
  // A spreadsheet may split on any of these, and so begin a cell in the middle of a field.
  if (!misleads &&
      !HasAny(text, format_ == Format::kCsv || guard_formulas_ ? "\"\r\n\t,;" : "\"\r\n\t")) {
    line_ += text;
    return;
  }
  const char* const data = text.empty() ? "" : text.data();  // libcsv writes nothing for null
  const size_t place = line_.size();
  line_.resize(place + csv_write(nullptr, 0, data, text.size()));
  csv_write(line_.data() + place, line_.size() - place, data, text.size());
}

void RowWriter::Refuse(const Row& row, std::string_view cause, std::string_view advice) const {
  throw Failure(fmt::format("the {} format cannot carry the row {}: {}; {}",
                            NameOf(format_, kFormatNames), Excerpt(row.key), cause, advice));
}

}  // namespace tamis::tools
