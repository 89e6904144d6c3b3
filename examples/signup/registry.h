// The names that are taken, and the lists of who may take none. Any thread may call. An error of
// the database is thrown.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tamis/bloom_filter.h"
#include "tamis/db.h"

namespace tamis::signup {

enum class List : uint8_t { kReservedNames, kBlockedEmails, kBlockedDomains, kBlockedIps };
// Of their column families and their flags, in the order of List.
inline constexpr std::array<std::string_view, 4> kListNames = {"reserved-names", "blocked-emails",
                                                               "blocked-domains", "blocked-ips"};

enum class Verdict : uint8_t {
  kFree,
  kCreated,
  kBadName,
  kBadEmail,
  kBlockedIp,
  kBlockedEmail,
  kBlockedDomain,
  kReserved,
  kTaken,
};

class Registry {
 public:
  // Reads every name, to fill a filter with that rate of false positives.
  Registry(const Db& db, double rate);

  // Makes the list what the file says, all at once. Returns the number of entries.
  size_t ReplaceList(List list, const std::string& path);

  // kFree, or why the name cannot be had.
  Verdict CheckName(std::string_view name);
  // kCreated once the claim would survive power loss, or why there is none.
  Verdict Claim(std::string_view name, std::string_view email, std::string_view client_ip);

  // Of the names that were looked for and were free: those that the filter alone answered for, and
  // those for which the database had to be asked.
  uint64_t spared() const { return spared_; }
  uint64_t false_positives() const { return false_positives_; }

 private:
  bool IsListed(List list, std::string_view entry) const;

  const Db& db_;
  Family names_;  // to e-mail addresses
  std::array<Family, kListNames.size()> lists_;
  BloomFilter taken_;
  std::atomic<uint64_t> spared_ = 0;
  std::atomic<uint64_t> false_positives_ = 0;
};

}  // namespace tamis::signup
