#include "db/commit/read_set.h"

#include <algorithm>
#include <utility>

#include "db/log/operation.h"
#include "db/read/changes.h"
#include "db/store/limits.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

// A read takes about this much memory beside its keys.
constexpr size_t kBytesForEachRead = 64;

size_t SizeOf(std::string_view key) { return key.size() + kBytesForEachRead; }
size_t SizeOf(const KeyRange& range) {
  return SizeOf(range.begin_key()) + (range.end_key() ? range.end_key()->size() : 0);
}

// Sorts the stretches, and joins those that overlap or touch.
void JoinStretches(std::vector<KeyRange>& stretches) {
  std::ranges::sort(stretches, {}, &KeyRange::begin_key);
  std::vector<KeyRange> joined;
  for (KeyRange& next : stretches) {
    if (!joined.empty() && !joined.back().end_key()) break;
    if (joined.empty() || *joined.back().end_key() < next.begin_key()) {
      joined.push_back(std::move(next));
    } else if (!next.end_key()) {
      joined.back() = KeyRange::From(joined.back().begin_key());
    } else if (*joined.back().end_key() < *next.end_key()) {
      joined.back() = KeyRange::Between(joined.back().begin_key(), *next.end_key());
    }
  }
  stretches = std::move(joined);
}

// Returns a key that was read and that `operation` writes.
std::optional<std::string_view> FindWriteTo(const ReadSet::OfFamily& reads,
                                            const Operation& operation) {
  // `key` is not below the operation's first.
  const auto is_written = [&](std::string_view key) {
    if (operation.names_one_key()) return key == operation.key;
    return operation.kind == Operation::Kind::kDeleteFrom || key < operation.value;
  };
  const auto key = std::ranges::lower_bound(reads.keys, operation.key);
  if (key != reads.keys.end() && is_written(*key)) return *key;
  const auto stretch = std::ranges::partition_point(reads.stretches, [&](const KeyRange& range) {
    return range.end_key() && *range.end_key() <= operation.key;
  });
  if (stretch == reads.stretches.end()) return std::nullopt;
  const std::string_view first = std::max<std::string_view>(stretch->begin_key(), operation.key);
  return is_written(first) ? std::optional(first) : std::nullopt;
}

[[gnu::cold]] Status ReadConflict(FamilyState& family, std::string_view key,
                                  std::string_view what) {
  family.counters().Local().Add(Metric::kConflicts);
  return {{family.name(), std::string(key)},
          Concat("what the transaction read has changed: the key ", QuotedKey(key), " of family ",
                 Quoted(family.name()), " ", what)};
}

[[gnu::cold]] Status WasWritten(FamilyState& family, std::string_view key) {
  return ReadConflict(family, key, "was written or deleted");
}

}  // namespace

ReadSet::OfFamily& ReadSet::Of(const std::shared_ptr<FamilyState>& family) {
  const auto found = std::ranges::find(families_, family, &OfFamily::family);
  return found != families_.end() ? *found : families_.emplace_back(OfFamily{family, {}, {}});
}

const ReadSet::OfFamily* ReadSet::Find(uint32_t id) const {
  const auto found =
      std::ranges::find(families_, id, [](const OfFamily& reads) { return reads.family->id(); });
  return found != families_.end() ? &*found : nullptr;
}

Status ReadSet::AddKey(const std::shared_ptr<FamilyState>& family, std::string key) {
  return Grow(SizeOf(Of(family).keys.emplace_back(std::move(key))));
}

Status ReadSet::AddStretch(const std::shared_ptr<FamilyState>& family, KeyRange stretch) {
  if (stretch.empty()) return {};
  return Grow(SizeOf(Of(family).stretches.emplace_back(std::move(stretch))));
}

void ReadSet::AddExpiry(const std::shared_ptr<FamilyState>& family, std::string_view key,
                        uint64_t expiry) {
  if (expiry == 0 || expiry >= first_expiry_) return;
  first_expiry_ = expiry;
  first_to_expire_ = {Of(family).family.get(), std::string(key)};
}

// Repeated reads are dropped each time that the set has grown by a good part, which keeps the work
// near linear.
Status ReadSet::Grow(size_t bytes) {
  bytes_ += bytes;
  const size_t step = std::clamp(tidy_bytes_, size_t{1} << 20, kMaxTransactionReadSize / 8);
  return bytes_ < tidy_bytes_ + step ? Status() : Tidy();
}

Status ReadSet::Tidy() {
  bytes_ = 0;
  for (auto& [family, keys, stretches] : families_) {
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    JoinStretches(stretches);
    for (const std::string& key : keys) bytes_ += SizeOf(key);
    for (const KeyRange& stretch : stretches) bytes_ += SizeOf(stretch);
  }
  tidy_bytes_ = bytes_;
  if (bytes_ <= kMaxTransactionReadSize) return {};
  return TooLarge("a transaction's record of its reads", bytes_, kMaxTransactionReadSize);
}

void ReadSet::AddFamiliesOf(const ReadSet& other) {
  for (const OfFamily& reads : other.families_) Of(reads.family) = {reads.family, {}, {KeyRange()}};
}

std::optional<ReadSet::Place> ReadSet::FindWrite(std::string_view operations) const {
  for (Decoder in(operations); !in.done();) {
    const Operation operation = DecodeOperation(in);
    const OfFamily* reads = Find(operation.family);
    if (reads == nullptr) continue;
    if (const std::optional<std::string_view> key = FindWriteTo(*reads, operation))
      return Place{reads->family.get(), std::string(*key)};
  }
  return std::nullopt;
}

Status ReadSet::CheckStored(Sequence since) const {
  for (const auto& [family, keys, stretches] : families_) {
    const std::shared_ptr<const View> view = family->PinView();
    if (view == nullptr) continue;
    for (const std::string& key : keys) {
      TAMIS_ASSIGN_OR_RETURN(const bool changed, HasChanged(*family, *view, key, since));
      if (changed) return WasWritten(*family, key);
    }
    for (const KeyRange& stretch : stretches) {
      TAMIS_ASSIGN_OR_RETURN(const auto key, FindChange(*family, *view, stretch, since));
      if (key) return WasWritten(*family, *key);
    }
  }
  return {};
}

Status ReadSet::CheckMemstores(Sequence since) const {
  for (const auto& [family, keys, stretches] : families_) {
    const Memstore& memstore = family->memstore();
    if (memstore.last_sequence() <= since) continue;
    for (const std::string& key : keys) {
      if (HasChanged(memstore, key, since)) return WasWritten(*family, key);
    }
    for (const KeyRange& stretch : stretches) {
      if (const auto key = FindChange(memstore, stretch, since)) return WasWritten(*family, *key);
    }
  }
  return {};
}

Status ReadSet::CheckOperations(std::string_view operations) const {
  const std::optional<Place> written = FindWrite(operations);
  return written ? WasWritten(*written->family, written->key) : Status();
}

Status ReadSet::CheckStillThere(uint64_t now) const {
  for (const OfFamily& reads : families_) {
    if (reads.family->live()) continue;
    return {{reads.family->name(), {}},
            Concat("what the transaction read has changed: the family ",
                   Quoted(reads.family->name()), " was dropped")};
  }
  if (now < first_expiry_) return {};
  return ReadConflict(*first_to_expire_.family, first_to_expire_.key, "has expired");
}

}  // namespace tamis::internal
