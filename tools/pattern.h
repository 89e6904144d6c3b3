#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}  // namespace re2

namespace tamis::tools {

// A regular expression. RE2 matches any pattern in time that is linear in the text, and in bounded
// memory; the standard library's can take exponential time, or overflow the stack.
class Pattern {
 public:
  // With `hex`, `text` is plain bytes to look for. Throws a Failure if it is not valid.
  Pattern(const std::string& text, bool hex);
  ~Pattern();

  bool IsIn(std::string_view bytes) const;

 private:
  std::unique_ptr<re2::RE2> expression_;
};

}  // namespace tamis::tools
