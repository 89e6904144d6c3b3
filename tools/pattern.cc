#include "tools/pattern.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "tools/common/notation.h"
#include "tools/common/program.h"

namespace tamis::tools {
namespace {

// Whether the pattern has a character beyond ASCII, or names some with \p, \P or \x{...}.
bool SpeaksOfCharacters(std::string_view text) {
  if (!IsUtf8(text)) return false;
  for (size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 2)) {
    const std::string_view rest = text.substr(at + 1);
    if (rest.starts_with('p') || rest.starts_with('P') || rest.starts_with("x{")) return true;
  }
  return CountCharacters(text) < text.size();
}

}  // namespace

Pattern::Pattern(const std::string& text, bool hex) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_dot_nl(true);
  options.set_literal(hex);
  // Latin-1 is RE2's name for matching bytes, without which a dot would not match binary data.
  if (!SpeaksOfCharacters(text)) options.set_encoding(RE2::Options::EncodingLatin1);
  expression_ = std::make_unique<RE2>(Notation{.hex = hex}.Parse(text), options);
  if (!expression_->ok()) {
    throw Failure(fmt::format("{} is not a regular expression that RE2 takes: {}", Excerpt(text),
                              expression_->error()));
  }
}

Pattern::~Pattern() = default;

bool Pattern::IsIn(std::string_view bytes) const {
  return RE2::PartialMatch({bytes.data(), bytes.size()}, *expression_);
}

}  // namespace tamis::tools
