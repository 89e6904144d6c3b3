#include "bench/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "bench/errors.h"

namespace tamis::bench {

std::vector<std::string> ReadKeys(const std::filesystem::path& file) {
  constexpr size_t kLongest = kMaxKeySize - KeyMaker::kMaxSuffix;
  std::ifstream in(file, std::ios::binary);
  std::vector<std::string> keys;
  for (std::string line; std::getline(in, line);) {
    if (line.size() > kLongest) {
      throw Error(fmt::format("line {} of --key_file={} has more than {} bytes", keys.size() + 1,
                              file.string(), kLongest));
    }
    keys.push_back(line);
  }
  if (!in.eof()) throw Error(fmt::format("cannot read --key_file={}", file.string()));
  if (keys.empty()) throw Error(fmt::format("--key_file={} has no lines", file.string()));
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

KeyMaker::KeyMaker(const Settings& settings)
    : buffer_(kDigits + settings.key_size + kMaxSuffix, '0'), size_(settings.key_size) {
  buffer_.replace(kDigits, settings.key_prefix.size(), settings.key_prefix);
  if (settings.listed_keys) {
    listed_ = settings.listed_keys->data();
  } else if (settings.key_shape != "decimal") {
    share_ = UINT64_MAX / settings.num;
  }
}

size_t KeyMaker::CopyLine(uint32_t number) {
  const std::string& line = listed_[number];
  buffer_.resize(std::max(buffer_.size(), kDigits + line.size() + kMaxSuffix));
  line.copy(buffer_.data() + kDigits, line.size());
  buffer_[kDigits + line.size()] = '\n';
  return line.size() + 1;
}

}  // namespace tamis::bench
