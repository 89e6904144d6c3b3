// The model of one transaction: what its reads must give, and how its commit may end.
//
// Every read is of a stretch of keys. A Get reads one key, and a move of an iterator reads from
// where it starts to the row on which it stops. Transactions are serializable if the reads of each
// one that commits give the same rows again when they are replayed at its commit. One that has no
// writes takes its place at its start, where its reads have already been checked.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/stress/planned_writes.h"
#include "tests/stress/promises.h"

namespace tamis::test {

class TransactionModel {
 public:
  struct Read {
    std::string family;
    KeyRange stretch;
    size_t writes_seen = 0;  // It sees this many of the transaction's first writes.
    bool is_lookup = false;
    // This is absent if the read failed or gave no certain answer. It may still cause a conflict.
    std::optional<TimedRows> rows = std::nullopt;
    bool dropped = false;  // Its family has been dropped since.
  };

  TransactionModel(Contents contents, Moment now) : snapshot_(std::move(contents)), began_(now) {}

  Moment began() const { return began_; }
  const std::vector<Read>& reads() const { return reads_; }
  const std::vector<PlannedWrite>& writes() const { return writes_; }
  bool writes_to_dropped_family() const;

  // Returns what a read gives now, or nullopt if an increment in the range fails.
  std::optional<TimedRows> Sees(const std::string& family, const KeyRange& range) const;
  // Says whether an increment of the family fails on the snapshot, so that a read spoils it all.
  bool IsSpoiledByReading(const std::string& family) const;

  void Add(Read read) { reads_.push_back(std::move(read)); }
  void Add(PlannedWrite write) { writes_.push_back(std::move(write)); }
  // Notes a change that someone else has made.
  void NoteChange(const Change& change);

  // Replays the reads on `contents`. Describes the first that gives other rows, if there is one.
  std::optional<std::string> FindStaleRead(const Contents& contents, Moment now) const;
  // Says whether something that it read has been written, dropped or has expired. Unless `conflict`
  // is null, that must be what it names.
  bool HasCauseFor(const Status::Conflict* conflict, Moment now) const;

 private:
  bool IsOfOwnWrite(const Read& read) const;
  bool HasChanged(const std::string& family, const KeyRange& stretch, Moment now) const;

  Contents snapshot_;
  Moment began_;
  std::vector<Read> reads_;
  std::vector<PlannedWrite> writes_;  // The name of a dropped family is made empty.
  std::vector<std::pair<std::string, KeyRange>> written_by_others_;
};

}  // namespace tamis::test
