#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>

namespace tamis::test {

// Choices from a seed. The standard's distributions differ between libraries, so they are avoided:
// a seed must replay anywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Next() { return engine_(); }
  uint64_t Below(uint64_t bound) { return Next() % bound; }
  bool OneIn(uint64_t odds) { return Below(odds) == 0; }

  template <class T>
  T OneOf(std::initializer_list<T> choices) {
    return *Position(choices);
  }

  // An iterator to any element of `range`, which is not empty.
  template <class Range>
  auto Position(Range& range) {
    return std::next(std::begin(range), static_cast<std::ptrdiff_t>(Below(std::size(range))));
  }

  std::string Bytes(size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(Next());
    return bytes;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tamis::test
