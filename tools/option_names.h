// The words for option values, the same in flags and in reports.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "tamis/options.h"

namespace tamis::tools {

template <class T>
struct Named {
  std::string_view name;
  T value;
};

inline constexpr auto kFilterNames =
    std::to_array<Named<FilterKind>>({{"auto", FilterKind::kAuto},
                                      {"bloom", FilterKind::kBloom},
                                      {"ribbon", FilterKind::kRibbon},
                                      {"none", FilterKind::kNone}});
inline constexpr auto kCompressionNames = std::to_array<Named<Compression>>(
    {{"snappy", Compression::kSnappy}, {"none", Compression::kNone}});
inline constexpr auto kSwitchNames = std::to_array<Named<bool>>({{"on", true}, {"off", false}});

template <class T, size_t N>
std::string_view NameOf(T value, const std::array<Named<T>, N>& names) {
  for (const Named<T>& named : names) {
    if (named.value == value) return named.name;
  }
  return "unknown";
}

}  // namespace tamis::tools
