#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "tamis/key_range.h"
#include "tests/support/rows.h"

namespace tamis::test {

// The model of a family whose values may expire.
struct ModelTable {
  using Time = std::chrono::milliseconds;

  void Put(const std::string& key, const std::string& value, std::optional<Time> ttl, Time now) {
    rows[key] = value;
    expiries.erase(key);
    if (ttl) expiries[key] = now + *ttl;
  }
  void Delete(const std::string& key) {
    rows.erase(key);
    expiries.erase(key);
  }
  void Delete(const KeyRange& range) {
    for (const auto& [key, value] : Within(rows, range)) Delete(key);
  }
  void Expire(Time now) {
    std::erase_if(expiries, [&](const auto& entry) {
      return entry.second <= now && rows.erase(entry.first) > 0;
    });
  }
  std::optional<Time> TimeLeft(const std::string& key, Time now) const {
    const auto expiry = expiries.find(key);
    return expiry != expiries.end() ? std::optional(expiry->second - now) : std::nullopt;
  }

  Rows rows;
  std::map<std::string, Time> expiries;
};

}  // namespace tamis::test
