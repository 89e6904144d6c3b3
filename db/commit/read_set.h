#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/tree/commit_lock.h"
#include "db/tree/family_state.h"
#include "tamis/key_range.h"
#include "tamis/status.h"

namespace tamis::internal {

// What a transaction has read: single keys, and the stretches of keys that its iterators went over,
// including the keys that they found absent. One thread adds. After Tidy any thread may ask.
class ReadSet {
 public:
  struct OfFamily {
    std::shared_ptr<FamilyState> family;
    std::vector<std::string> keys;
    std::vector<KeyRange> stretches;
  };

  // The reads see the writes up to `sequence`.
  explicit ReadSet(Sequence sequence = 0) : sequence_(sequence) {}

  // These fail once the set is found to be past kMaxTransactionReadSize.
  Status AddKey(const std::shared_ptr<FamilyState>& family, std::string key);
  Status AddStretch(const std::shared_ptr<FamilyState>& family, KeyRange stretch);
  // Notes that a value which was read expires at that time, or never if it is 0.
  void AddExpiry(const std::shared_ptr<FamilyState>& family, std::string_view key, uint64_t expiry);
  // Sorts the reads and drops the repeated ones, which the calls below need. It checks the limit.
  Status Tidy();
  // Adds every key of the families of which `other` has any, and leaves this tidy.
  void AddFamiliesOf(const ReadSet& other);

  Sequence sequence() const { return sequence_; }
  // Returns when the first of the values that were read expires, or UINT64_MAX.
  uint64_t first_expiry() const { return first_expiry_; }
  const std::vector<OfFamily>& families() const { return families_; }
  bool HasFamily(uint32_t id) const { return Find(id) != nullptr; }
  // Says whether any of the encoded `operations` writes to what was read.
  bool IsTouchedBy(std::string_view operations) const { return FindWrite(operations).has_value(); }

  // Each of these gives StatusCode::kConflict if it finds a change to what was read.
  // This looks for writes after `since`, in memory and in tables. It does not see a dropped family.
  Status CheckStored(Sequence since) const;
  // This looks only in the memstores that take the writes. All the families must be live.
  Status CheckMemstores(Sequence since) const TAMIS_REQUIRES(kCommitter);
  Status CheckOperations(std::string_view operations) const;
  // This looks for the changes that take no sequence: values that expire, and families that go.
  Status CheckStillThere(uint64_t now) const;

 private:
  struct Place {
    FamilyState* family = nullptr;
    std::string key;
  };

  OfFamily& Of(const std::shared_ptr<FamilyState>& family);
  const OfFamily* Find(uint32_t id) const;
  std::optional<Place> FindWrite(std::string_view operations) const;
  Status Grow(size_t bytes);

  Sequence sequence_;
  std::vector<OfFamily> families_;
  size_t bytes_ = 0;
  size_t tidy_bytes_ = 0;  // what the last Tidy left
  uint64_t first_expiry_ = UINT64_MAX;
  Place first_to_expire_;
};

}  // namespace tamis::internal
