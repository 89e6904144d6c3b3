#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include <fmt/format.h>

#include "tools/common/grid.h"

namespace tamis::tools {

// A page under construction. Only format strings, which are fixed at compile time, can hold markup:
// their arguments always become text, in an element or in a quoted attribute.
class Html {
  template <class T>
  using Quoted = std::conditional_t<std::is_arithmetic_v<T>, T, std::string>;

 public:
  template <class... Args>
  void Add(fmt::format_string<Quoted<Args>...> markup, const Args&... args) {
    text_ += fmt::format(markup, Quote(args)...);
  }
  void AddTable(const Grid& grid);

  const std::string& text() const { return text_; }

 private:
  template <class T>
  static Quoted<T> Quote(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else {
      return QuoteText(value);
    }
  }
  static std::string QuoteText(std::string_view text);

  std::string text_;
};

}  // namespace tamis::tools
