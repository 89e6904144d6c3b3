#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tamis::demo {

// A key, and the right answer to a lookup of it.
struct Word {
  std::string key;
  std::optional<std::string> value;
};

struct WordList {
  std::vector<Word> stored;    // distinct, shuffled, and never none
  std::vector<Word> misspelt;  // one for each stored word, and none of them stored
};

// Reads a file as `tamis load` does: the last of equal keys wins. A key without a value gets its
// line number, so that a wrong answer cannot pass for a right one. Throws on bad or empty input.
WordList ReadWords(const std::string& path);

}  // namespace tamis::demo
