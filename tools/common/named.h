#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace tamis::tools {

// The word for a value, the same in flags and in reports.
template <class T>
struct Named {
  std::string_view name;
  T value;
};

template <class T, size_t N>
std::string_view NameOf(T value, const std::array<Named<T>, N>& names) {
  for (const Named<T>& named : names) {
    if (named.value == value) return named.name;
  }
  return "unknown";
}

}  // namespace tamis::tools
