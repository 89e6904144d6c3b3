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
  size_t number = 0;
  for (std::string line; std::getline(in, line);) {
    const auto refuse = [&](std::string_view fault) {
      throw Error(fmt::format("line {} of --key_file={} has {}", number, file.string(), fault));
    };
    if (++number == 1 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    if (line.size() > kLongest) refuse(fmt::format("more than {} bytes", kLongest));
    if (line.find('\0') != std::string::npos) refuse("a zero byte, as UTF-16 does; use UTF-8");
    if (!line.empty()) keys.push_back(line);
  }
  if (!in.eof()) throw Error(fmt::format("cannot read --key_file={}", file.string()));
  if (keys.empty()) throw Error(fmt::format("--key_file={} has no keys", file.string()));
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
  buffer_[kDigits + line.size()] = '\0';
  return line.size() + 1;
}

}  // namespace tamis::bench
