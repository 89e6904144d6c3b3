// JSON Lines, and the elements of one JSON array or object. It takes the parser's events and builds
// no document, so that a number keeps its digits and no depth of nesting can overflow the stack.
#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tools/common/notation.h"
#include "tools/common/program.h"
#include "tools/rows/json_splitter.h"
#include "tools/rows/row_parser.h"

namespace tamis::tools {
namespace {

enum class JsonType : uint8_t { kMissing, kString, kNumber, kOther };

// A member of the line's object, or an element of its array, that the row is made from.
struct Member {
  std::optional<std::string> name = std::nullopt;  // absent if it is not wanted
  size_t position = 0;                             // in an array, from one
  JsonType type = JsonType::kMissing;
  std::string text = {};  // the bytes of a string; the JSON of anything else

  bool found() const { return type != JsonType::kMissing; }
};

enum MemberIndex : uint8_t { kKey, kHexKey, kValue, kHexValue, kExpiry, kMemberCount };
using Members = std::array<Member, kMemberCount>;

// The handler that nlohmann::json::sax_parse calls.
class MemberCollector {
 public:
  MemberCollector(const LineReader& lines, uint64_t line, Members& members)
      : lines_(lines), line_(line), members_(members) {
    for (Member& member : members_) member.type = JsonType::kMissing;
  }

  bool null() { return Value(JsonType::kOther, "null"); }
  bool boolean(bool value) { return Value(JsonType::kOther, value ? "true" : "false"); }
  bool number_integer(int64_t value) { return Value(JsonType::kNumber, std::to_string(value)); }
  bool number_unsigned(uint64_t value) { return Value(JsonType::kNumber, std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) {
    return Value(JsonType::kNumber, text);
  }
  bool string(const std::string& text) {
    if (depth_ > 1 && chosen_ != nullptr) return Value(JsonType::kString, Json(text).ToString());
    return Value(JsonType::kString, text);
  }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool start_object(size_t /*size*/) { return Open("{"); }
  bool end_object() { return Close('}'); }
  bool start_array(size_t /*size*/) { return Open("["); }
  bool end_array() { return Close(']'); }

  bool key(const std::string& name) {
    if (depth_ == 1) {
      Choose([&](const Member& member) { return member.name == name; });
    } else if (chosen_ != nullptr) {
      AppendNested(Json(name).ToString() + ":");
    }
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/, const std::exception& /*error*/) {
    error_position_ = position;
    return false;
  }

  size_t error_position() const { return error_position_; }
  // Zero if the row is an object.
  size_t elements() const { return position_; }

 private:
  template <class Predicate>
  void Choose(Predicate wanted) {
    chosen_ = nullptr;
    for (Member& member : members_) {
      if (!member.name || !wanted(member)) continue;
      if (member.found())
        lines_.RejectRow(line_, fmt::format("the member {} comes twice", Excerpt(*member.name)));
      chosen_ = &member;
      return;
    }
  }

  bool Value(JsonType type, std::string_view text) {
    if (depth_ == 0) lines_.RejectRow(line_, "the line is not a JSON object or array");
    if (depth_ == 1 && in_array_) {
      ++position_;
      Choose([this](const Member& member) { return member.position == position_; });
    }
    if (chosen_ == nullptr) return true;
    if (depth_ > 1) {
      AppendNested(text);
    } else {
      chosen_->type = type;
      chosen_->text = text;
    }
    return true;
  }

  void AppendNested(std::string_view text) {
    const char last = chosen_->text.back();
    if (last != '{' && last != '[' && last != ':') chosen_->text += ',';
    chosen_->text += text;
  }

  bool Open(std::string_view bracket) {
    if (depth_ == 0) {
      in_array_ = bracket == "[";
    } else {
      Value(JsonType::kOther, bracket);
    }
    ++depth_;
    return true;
  }

  bool Close(char bracket) {
    if (--depth_ > 0 && chosen_ != nullptr) chosen_->text += bracket;
    return true;
  }

  const LineReader& lines_;
  uint64_t line_;
  Members& members_;
  Member* chosen_ = nullptr;  // the one being read, if it is wanted
  size_t depth_ = 0;
  bool in_array_ = false;
  size_t position_ = 0;
  size_t error_position_ = 0;
};

class JsonParser final : public RowParser {
 public:
  JsonParser(LineReader& lines, const InputOptions& options, Format format)
      : lines_(lines),
        options_(options),
        whole_line_(options.value_column == "0" && !options.by_name),
        same_member_(options.value_column == options.key_column.value_or("key")) {
    if (format == Format::kJson) splitter_.emplace(lines);
    Want(options.key_column, "key", 1, kKey, kHexKey);
    if (!options.keys_only && !whole_line_ && !same_member_) {
      Want(options.value_column, "value", 2, kValue, kHexValue);
    }
    // In a file that is not a dump, a member of that name may mean something else.
    if (!columns_chosen()) members_[kExpiry].name = kExpiryMember;
    lines_.OnLongLine([&lines](std::string_view beginning) {
      if (beginning.substr(0, 1024).find_first_of("{[") == std::string_view::npos) {
        lines.Refuse("the line is not a JSON object or array");
      }
    });
  }

  std::optional<Row> Next() override {
    const std::optional<std::string_view> line = splitter_ ? NextElement() : NextLine();
    if (!line) return std::nullopt;
    MemberCollector collector(lines_, line_, members_);
    if (!nlohmann::json::sax_parse(line->begin(), line->end(), &collector)) {
      RefuseSyntax(*line, collector.error_position());
    }

    if (members_[kKey].type == JsonType::kOther) {
      Reject(fmt::format("the key is {}, not a string or a number{}", Excerpt(members_[kKey].text),
                         splitter_ || collector.elements() == 0
                             ? ""
                             : "; if each element is a row, use --format json"));
    }
    if (!columns_chosen()) WatchElements(collector.elements());
    Row row{.key = TextOf(kKey, kHexKey, "--key"), .value = "", .expiry = Expiry(), .line = line_};
    if (whole_line_) row.value = *line;
    if (same_member_) row.value = row.key;
    if (members_[kValue].name) row.value = TextOf(kValue, kHexValue, "--value");
    return row;
  }

 private:
  bool columns_chosen() const { return options_.key_column || options_.value_column; }

  std::optional<std::string_view> NextLine() {
    while (std::optional<std::string_view> line = lines_.NextFilled()) {
      if (line->starts_with(kByteOrderMark)) line->remove_prefix(kByteOrderMark.size());
      if (options_.comment && Trim(*line).starts_with(*options_.comment)) continue;
      line_ = lines_.number();
      ++rows_;
      return line;
    }
    // A list of two names looks just like one pair, and without values only the first would count.
    if (rows_ == 1 && last_elements_ == 2 && options_.keys_only && !options_.format)
      WarnOfElements(2, 1);
    return std::nullopt;
  }

  std::optional<std::string_view> NextElement() {
    const std::optional<std::string_view> element = splitter_->Next();
    line_ = splitter_->line();
    if (element && splitter_->in_object() && columns_chosen()) {
      lines_.RefuseAt(line_,
                      "the text is one object, and --key and --value need an array; take the array "
                      "out of it first, as jq .NAME does");
    }
    if (element && splitter_->member_is_array() && !std::exchange(warned_of_elements_, true)) {
      lines_.WarnAt(line_,
                    "a member that holds an array is taken as one row; if its elements are the "
                    "rows, take the array out first, as jq .NAME does");
    }
    if (!element || element->starts_with('[') || element->starts_with('{')) return element;
    if (columns_chosen()) Reject(fmt::format("{} is not an object or an array", Excerpt(*element)));
    pair_ = fmt::format("[{},\"\"]", *element);
    return pair_;
  }

  void WatchElements(size_t elements) {
    last_elements_ = elements;
    if (elements > 2) WarnOfElements(elements, options_.keys_only ? 1 : 2);
  }

  void WarnOfElements(size_t elements, size_t used) {
    if (std::exchange(warned_of_elements_, true)) return;
    lines_.WarnAt(line_,
                  fmt::format("the array is taken as one row, which uses {} of its {} elements; {}",
                              used, elements,
                              splitter_ ? "choose them with --key and --value"
                                        : "if each element is a row, use --format json"));
  }

  [[noreturn]] void RefuseSyntax(std::string_view text, size_t position) const {
    const std::string_view before = text.substr(0, position);
    if (splitter_) {
      lines_.RefuseAt(line_ + static_cast<uint64_t>(std::ranges::count(before, '\n')),
                      "not valid JSON");
    }
    if (before.find('\r') != std::string_view::npos) Reject(kCarriageReturnComplaint);
    const std::string cause = fmt::format(
        "not valid JSON at byte {}; each line must hold one whole object or array", position);
    // The lines of one document are not rows, although some of them might pass for one.
    if (rows_ == 1 && position > text.size()) lines_.Refuse(cause + ", unless --format is json");
    Reject(cause);
  }

  [[noreturn]] void Reject(std::string_view cause) const { lines_.RejectRow(line_, cause); }

  void Want(const std::optional<std::string>& column, const std::string& default_name,
            size_t default_position, MemberIndex plain, MemberIndex in_hex) {
    members_[plain] = {.name = column.value_or(default_name), .position = default_position};
    if (column) members_[plain].position = options_.by_name ? 0 : WholeNumber(*column).value_or(0);
    if (!column) members_[in_hex].name = default_name + std::string(kHexSuffix);
  }

  std::string_view TextOf(MemberIndex plain, MemberIndex in_hex, std::string_view flag) {
    Member& member = members_[plain];
    const Member& hex = members_[in_hex];
    if (member.found()) return member.text;
    if (!hex.found()) {
      Reject(fmt::format("there is no member {}; choose one with {}{}", Excerpt(*member.name), flag,
                         splitter_ || rows_ > 1 || options_.format
                             ? ""
                             : ", or if each member is a row, use --format json"));
    }
    if (options_.hex) return hex.text;
    if (!FromHex(hex.text, member.text)) {
      Reject(fmt::format("{} is not pairs of hex digits", *hex.name));
    }
    return member.text;
  }

  std::optional<UnixTime> Expiry() const {
    const Member& member = members_[kExpiry];
    if (!member.found() || member.text == "null") return std::nullopt;
    const std::optional<size_t> count = WholeNumber(member.text);
    if (!count || !std::in_range<int64_t>(*count)) {
      Reject(fmt::format("{} is {}, not whole milliseconds since 1970", kExpiryMember,
                         Excerpt(member.text)));
    }
    return UnixTime(std::chrono::milliseconds(static_cast<int64_t>(*count)));
  }

  LineReader& lines_;
  const InputOptions& options_;
  bool whole_line_;   // is the value
  bool same_member_;  // is the key and the value
  Members members_;
  std::optional<JsonSplitter> splitter_;  // absent for JSON Lines
  std::string pair_;                      // a key that stood alone, with an empty value
  uint64_t line_ = 0;                     // where the row began
  uint64_t rows_ = 0;                     // of JSON Lines
  size_t last_elements_ = 0;
  bool warned_of_elements_ = false;
};

}  // namespace

std::unique_ptr<RowParser> NewJsonParser(LineReader& lines, const InputOptions& options,
                                         Format format) {
  return std::make_unique<JsonParser>(lines, options, format);
}

}  // namespace tamis::tools
