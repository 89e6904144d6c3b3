// CSV and TSV: finds the header and the two columns, and holds every row to their layout.
#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "tools/common/program.h"
#include "tools/rows/record_reader.h"
#include "tools/rows/row_parser.h"

namespace tamis::tools {
namespace {

constexpr int kMaxRowsAboveHeader = 100;
constexpr std::string_view kNarrowRowAdvice =
    "; pass over a title with --skip, or give the number of columns with --columns";

char DelimiterOf(const InputOptions& options, Format format) {
  if (!options.delimiter) return format == Format::kTsv ? '\t' : ',';
  const std::string& text = *options.delimiter;
  if (options.split_on_blanks() || text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1 || !IsUtf8(text) || text == "\"" || text == "\r" || text == "\n") {
    throw Failure(
        "--delimiter takes one ASCII character other than a quote or a line end, or tab or blanks");
  }
  return text[0];
}

class TableParser final : public RowParser {
 public:
  TableParser(LineReader& lines, const InputOptions& options, Format format)
      : lines_(lines), options_(options), records_(lines, options, DelimiterOf(options, format)) {
    for (const auto& column : {options.key_column, options.value_column}) {
      if (column && !options.by_name && WholeNumber(*column) == 0)
        throw Failure("columns are numbered from 1; for one that is headed \"0\", add --by-name");
    }
    if (options.columns == 0 || options.columns > RecordReader::kMaxFields) {
      throw Failure(fmt::format("--columns must be from 1 to {}", RecordReader::kMaxFields));
    }
    lines_.OnLongLine([this](std::string_view beginning) {
      const bool key_first = first_line_ == 0 ? !options_.key_column : key_ == 0;
      if (key_first && records_.IsInFirstField(beginning)) lines_.Refuse(LongKeyComplaint());
    });
  }

  std::optional<Row> Next() override {
    while (records_.Next()) {
      if (first_line_ == 0 ? ReadLayout() : IsRepeatedHeader()) continue;
      CheckSize();
      if (key_ >= records_.size() || !records_.filled(key_)) {
        lines_.RejectRow(records_.line(),
                         fmt::format("the key in column {} is missing; the empty key is written "
                                     "\"\", and --skip-bad-rows passes over such rows",
                                     key_ + 1));
      }
      return Row{.key = records_.field(key_), .value = Value(), .line = records_.line()};
    }
    return std::nullopt;
  }

 private:
  // The number of columns, while the record that gives the layout is at hand.
  size_t width() const { return options_.columns.value_or(records_.size()); }

  std::string_view Value() const {
    return value_ && *value_ < records_.size() ? records_.field(*value_) : "";
  }

  void CheckSize() {
    const auto compare = [this](size_t size, size_t expected, std::string_view advice) {
      return fmt::format("the row has {}, but line {} has {}{}", Count(size, "column"), first_line_,
                         expected, advice);
    };
    if (options_.columns && records_.filled_size() > *options_.columns) {
      lines_.RejectRow(records_.line(),
                       fmt::format("the row has {}, but --columns is {}",
                                   Count(records_.filled_size(), "column"), *options_.columns));
    }
    if (options_.columns) return;
    if (records_.filled_size() > max_size_) {
      lines_.RejectRow(
          records_.line(),
          compare(records_.filled_size(), max_size_,
                  max_size_ == 1
                      ? kNarrowRowAdvice
                      : "; --skip-bad-rows passes over such rows, and --columns allows more"));
    }
    if (records_.size() < min_size_ && key_ < records_.size() &&
        !std::exchange(warned_of_short_row_, true)) {
      lines_.WarnAt(records_.line(),
                    compare(records_.size(), min_size_,
                            "; cells that a row lacks at its end are taken as empty"));
    }
  }

  // True if the record is to be passed over for that reason.
  bool IsRepeatedHeader() {
    if (!header_) return false;
    const bool same = key_ < records_.size() && records_.field(key_) == header_->first &&
                      Value() == header_->second;
    if (!same && !IsReorderedHeader()) return false;
    if (!options_.joined && !std::exchange(warned_of_header_, true)) {
      lines_.WarnAt(
          records_.line(),
          "the header comes again, and is taken as a row; if files were joined, add --joined");
    }
    if (options_.joined && !same) {
      key_ = PlaceOf(header_->first);
      if (value_) value_ = PlaceOf(header_->second);
    }
    return options_.joined;
  }

  // Two exports of one table need not have their columns in one order.
  bool IsReorderedHeader() const {
    return records_.filled_size() == header_names_.size() &&
           std::ranges::all_of(header_names_, [this](const std::string& name) {
             return PlaceOf(name) < records_.size();
           });
  }

  // The record's size if no field has just that text.
  size_t PlaceOf(std::string_view name) const {
    size_t place = 0;
    while (place < records_.size() && records_.field(place) != name) ++place;
    return place;
  }

  // A number is a name on request, or if the record has no such column but one with that name.
  bool IsColumnName(const std::optional<std::string>& column) const {
    if (!column) return false;
    const std::optional<size_t> number = WholeNumber(*column);
    return options_.by_name || !number ||
           (*number > records_.size() && !FieldsNamed(*column).empty());
  }

  void WarnIfAlsoAName(const std::optional<std::string>& column, size_t index) const {
    if (!column || IsColumnName(column)) return;
    const std::vector<size_t> named = FieldsNamed(*column);
    if (named.empty() || std::ranges::count(named, index) > 0) return;
    lines_.WarnAt(
        records_.line(),
        fmt::format(
            "column {0} is taken, but column {1} is headed \"{0}\"; add --by-name to take that one",
            *column, named.front() + 1));
  }

  // Takes the layout from the first record, or from the header. True if there is a header.
  bool ReadLayout() {
    const bool named = IsColumnName(options_.key_column) || IsColumnName(options_.value_column);
    if (named) {
      FindHeader();
    } else if (!records_.delimiter_advice().empty()) {
      Refuse("the delimiter is in doubt" + records_.delimiter_advice());
    } else if (options_.header && records_.filled_size() == 1 && records_.size() > 1) {
      Refuse("the header names only its first column; pass over a title with --skip");
    }
    records_.TrustDelimiter();
    first_line_ = records_.line();
    ChooseColumns();
    const bool has_header = named || options_.header;
    // A first row of data often has a 1 in it.
    if (has_header || key_ > 0) WarnIfAlsoAName(options_.key_column, key_);
    if (value_) WarnIfAlsoAName(options_.value_column, *value_);
    if (!has_header) return false;
    if (std::max(key_, value_.value_or(0)) >= records_.size())
      Refuse(fmt::format("the header has only {}", Count(records_.size(), "column")));
    header_.emplace(records_.field(key_), Value());
    for (size_t i = 0; i < records_.filled_size(); ++i)
      header_names_.emplace_back(records_.field(i));
    CheckPadding(key_, options_.key_column);
    if (value_) CheckPadding(*value_, options_.value_column);
    return true;
  }

  // A header such as "id, name" tells of a space before each field, which would enter the keys.
  void CheckPadding(size_t index, const std::optional<std::string>& column) const {
    const std::string_view name = records_.field(index);
    if (options_.trim || !name.starts_with(' ') || column == name) return;
    Refuse(
        fmt::format("the column {} begins with a space; add --trim, or name it with the space to "
                    "keep those of its fields",
                    Excerpt(name)));
  }

  // The header is the first record with the names that were asked for; a title may stand above it.
  void FindHeader() {
    std::string complaint;
    uint64_t widest_line = 0;
    size_t widest = 0;
    int rows = 0;
    do {
      const std::optional<std::string>& missing =
          Lacks(options_.key_column) ? options_.key_column : options_.value_column;
      if (!Lacks(missing)) return;
      if (widest == 0 || (records_.filled_size() > widest && records_.delimiter_advice().empty())) {
        widest = records_.filled_size();
        widest_line = records_.line();
        complaint =
            fmt::format("no column is named {}; it has {}", Excerpt(*missing), ListFields());
      }
    } while (++rows <= kMaxRowsAboveHeader && records_.Next());
    lines_.RefuseAt(widest_line, complaint + records_.delimiter_advice());
  }

  void ChooseColumns() {
    const size_t filled = options_.columns.value_or(records_.filled_size());
    const bool all_chosen = options_.value_column || options_.keys_only;
    if (!all_chosen && filled > 2) {
      Refuse(
          fmt::format("the row has {} columns; choose two with --key and --value, or one with "
                      "--key and --keys-only",
                      filled));
    }
    if (options_.key_column) key_ = IndexOf(*options_.key_column);
    if (options_.value_column) {
      value_ = IndexOf(*options_.value_column);
    } else if (!options_.keys_only && width() > 1) {
      value_ = key_ == 0 ? 1 : 0;
    }
    if (!options_.key_column && value_ == 0)
      Refuse("column 1 is the value; choose the key with --key");
    // Spreadsheets pad rows with empty fields, so those do not count.
    min_size_ = std::max({filled, key_ + 1, value_.value_or(0) + 1});
    max_size_ = all_chosen ? records_.size() : min_size_;
  }

  // Exact matches, or failing those, any that differ only in case or in the spaces around them.
  std::vector<size_t> FieldsNamed(std::string_view name) const {
    std::vector<size_t> exact;
    std::vector<size_t> loose;
    for (size_t i = 0; i < records_.size(); ++i) {
      if (records_.field(i) == name) exact.push_back(i);
      if (ToLower(Trim(records_.field(i))) == ToLower(Trim(name))) loose.push_back(i);
    }
    return exact.empty() ? loose : exact;
  }

  bool Lacks(const std::optional<std::string>& column) const {
    return IsColumnName(column) && FieldsNamed(*column).empty();
  }

  size_t IndexOf(const std::string& column) const {
    if (!IsColumnName(column)) {
      const std::optional<size_t> number = WholeNumber(column);
      if (*number <= width()) return *number - 1;
      if (options_.columns)
        Refuse(fmt::format("there is no column {}: --columns is {}", *number, width()));
      Refuse(fmt::format("there is no column {}: the row has {}{}", *number, width(),
                         kNarrowRowAdvice));
    }
    const std::vector<size_t> found = FieldsNamed(column);
    if (found.size() > 1) {
      Refuse(fmt::format("columns {} and {} are both named {}; choose by number, with --header",
                         found[0] + 1, found[1] + 1, Excerpt(column)));
    }
    return found.front();
  }

  std::string ListFields() const {
    constexpr size_t kListed = 12;
    std::string list = Excerpt(records_.field(0));
    for (size_t i = 1; i < std::min(records_.filled_size(), kListed); ++i) {
      list += ", " + Excerpt(records_.field(i));
    }
    return records_.filled_size() > kListed ? list + ", ..." : list;
  }

  [[noreturn]] void Refuse(std::string_view cause) const {
    lines_.RefuseAt(records_.line(), cause);
  }

  LineReader& lines_;
  const InputOptions& options_;
  RecordReader records_;
  uint64_t first_line_ = 0;  // of the record that gave the layout; zero until then
  size_t key_ = 0;
  std::optional<size_t> value_;
  size_t min_size_ = 0;                                        // of a record's fields
  size_t max_size_ = 0;                                        // of those up to its last filled one
  std::optional<std::pair<std::string, std::string>> header_;  // the names of the two columns
  std::vector<std::string> header_names_;                      // of all columns
  bool warned_of_short_row_ = false;
  bool warned_of_header_ = false;
};

}  // namespace

std::unique_ptr<RowParser> NewTableParser(LineReader& lines, const InputOptions& options,
                                          Format format) {
  return std::make_unique<TableParser>(lines, options, format);
}

}  // namespace tamis::tools
