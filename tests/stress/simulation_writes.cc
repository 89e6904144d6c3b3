// The actions that change the database.

#include <ranges>
#include <stop_token>

#include "tests/stress/simulation.h"
#include "tests/support/assertions.h"

namespace tamis::test {
namespace {

KeyRange OnlyKey(const std::string& key) { return KeyRange::Between(key, key + '\0'); }

bool IsEveryKey(const KeyRange& range) { return range.begin_key().empty() && !range.end_key(); }

}  // namespace

// The default family gets the most, so that the others lag behind it in the log.
std::string Simulation::NextFamilyName() {
  if (random_.OneIn(3)) return std::string(kDefaultFamilyName);
  return random_.Position(world_.promises.live())->first;
}

Family Simulation::FamilyNamed(const std::string& name) const {
  return Must(writer_->db().FindFamily(name));
}

std::optional<Moment> Simulation::NextTtl() {
  if (random_.OneIn(6)) return Moment(random_.OneOf({1, 10, 100, 1000, 1'000'000}));
  return std::nullopt;
}

WriteOptions Simulation::NextWriteOptions() {
  return {.sync = random_.OneIn(sync_odds_), .ttl = NextTtl()};
}

Mutation::Put Simulation::NextPut(std::optional<Moment> ttl) {
  return {inputs_.NextKey(),
          {inputs_.NextValue(), ttl ? std::optional(world_.now() + *ttl) : std::nullopt}};
}

void Simulation::Write(Change change, bool synced, const std::function<Status()>& call) {
  world_.promises.Attempt(std::move(change));
  if (Call(call)) world_.promises.Acknowledge(synced);
}

void Simulation::Put() {
  const std::string name = NextFamilyName();
  const WriteOptions options = NextWriteOptions();
  const Mutation::Put put = NextPut(options.ttl);
  Write({{name, put}}, options.sync,
        [&] { return FamilyNamed(name).Put(put.key, put.row.value, options); });
}

void Simulation::Delete() {
  const std::string name = NextFamilyName();
  const WriteOptions options = NextWriteOptions();
  const std::string key = inputs_.NextKey();
  Write({{name, OnlyKey(key)}}, options.sync,
        [&] { return FamilyNamed(name).Delete(key, options); });
}

void Simulation::PutIfAbsent() {
  const std::string name = NextFamilyName();
  const WriteOptions options = NextWriteOptions();
  const Mutation::Put put = NextPut(options.ttl);
  const bool absent = !FindAt(world_.promises.live().at(name).rows, put.key, world_.now());
  const auto call = [&] {
    const Result<bool> wrote = FamilyNamed(name).PutIfAbsent(put.key, put.row.value, options);
    Require(!wrote.ok() || *wrote == absent, "PutIfAbsent misjudges " + Show(put.key));
    return wrote.status();
  };
  if (absent) {
    Write({{name, put}}, options.sync, call);
  } else {
    Call(call);
  }
}

void Simulation::DeleteRange() {
  const std::string name = NextFamilyName();
  const WriteOptions options = NextWriteOptions();
  const KeyRange range = inputs_.NextRange();
  // An empty range need not be written at all.
  Write(range.empty() ? Change() : Change{{name, range}}, options.sync, [&] {
    const Family family = FamilyNamed(name);
    return IsEveryKey(range) ? family.Clear(options) : family.DeleteRange(range, options);
  });
}

void Simulation::AddToBatch(WriteBatch& batch, Change& change, const WriteOptions& options) {
  const std::string name = NextFamilyName();
  const Family family = FamilyNamed(name);
  if (random_.OneIn(40)) {
    const KeyRange range = inputs_.NextRange();
    if (IsEveryKey(range)) {
      batch.DeleteAll(family);
    } else {
      batch.DeleteRange(family, range);
    }
    if (!range.empty()) change.push_back({name, range});
    return;
  }
  if (random_.OneIn(4)) {
    const std::string key = inputs_.NextKey();
    batch.Delete(family, key);
    change.push_back({name, OnlyKey(key)});
    return;
  }
  const std::optional<Moment> ttl = NextTtl();
  Mutation::Put put = NextPut(ttl ? ttl : options.ttl);
  batch.Put(family, put.key, put.row.value, ttl);
  change.push_back({name, std::move(put)});
}

// Says whether it holds.
bool Simulation::AddCondition(WriteBatch& batch) {
  const std::string name = NextFamilyName();
  const std::string key = inputs_.NextKey();
  std::optional<std::string> value;
  if (const auto row = FindAt(world_.promises.live().at(name).rows, key, world_.now()))
    value = row->value;
  std::optional<std::string> expected = value;
  if (random_.OneIn(4))
    expected = value && random_.OneIn(2) ? std::nullopt : std::optional("other");
  batch.Expect(FamilyNamed(name), key, expected);
  return expected == value;
}

void Simulation::WriteAcrossFamilies() {
  const WriteOptions options = NextWriteOptions();
  WriteBatch batch;
  Change change;
  for (uint64_t left = random_.Below(random_.OneIn(40) ? 150 : 10); left > 0; --left)
    AddToBatch(batch, change, options);
  bool holds = true;
  while (random_.OneIn(4)) holds &= AddCondition(batch);
  if (holds) {
    Write(std::move(change), options.sync, [&] { return writer_->db().Write(batch, options); });
    return;
  }
  Call([&] {
    const Status status = writer_->db().Write(batch, options);
    Require(!status.ok(), "a batch is written though its condition does not hold");
    return status.code() == StatusCode::kConflict ? Status() : status;
  });
}

void Simulation::FeedLoad() {
  if (!load_) {
    const std::string name = NextFamilyName();
    load_.emplace(name, FamilyNamed(name).NewBulkLoader(), Change());
  }
  // Now and then, more than the least budget sorts in memory.
  const bool large = random_.OneIn(10);
  const bool fed = Call([&] {
    Status status;
    for (uint64_t left = 1 + random_.Below(30); left > 0 && status.ok(); --left) {
      const std::optional<Moment> ttl = NextTtl();
      Mutation::Put put = NextPut(ttl);
      if (large) put.row.value.append(8000, '.');
      status = load_->loader.Put(put.key, put.row.value, ttl);
      load_->rows.push_back({load_->family, std::move(put)});
    }
    return status;
  });
  if (!fed) AbandonLoad();
}

void Simulation::FinishLoad() {
  if (!load_) return;
  ProgressCheck progress;
  Write(std::move(load_->rows), /*synced=*/true,
        [&] { return progress.After(load_->loader.Finish(progress.callback())); });
  AbandonLoad();
}

void Simulation::AbandonLoad() {
  Call([&] {
    load_.reset();
    return Status();
  });
}

void Simulation::OpenFamily() {
  const std::string name = random_.OneOf({"a", "b", "z", "default"});
  const auto known = world_.promises.live().find(name);
  const bool given = !random_.OneIn(5);
  const FamilyOptions options = given ? inputs_.NextFamilyOptions()
                                : known != world_.promises.live().end() ? known->second.options
                                                                        : FamilyOptions();
  world_.promises.AttemptOptions(name, options);
  options_asked_.emplace_back(name, options);
  const Db& db = writer_->db();
  if (Call([&] { return (given ? db.OpenFamily(name, options) : db.OpenFamily(name)).status(); }))
    world_.promises.AcknowledgeOptions(name, options);
}

void Simulation::DropFamily() {
  const std::string name = random_.OneOf({"a", "b", "z"});
  const Contents& live = world_.promises.live();
  if (!live.contains(name)) {
    Require(IsError(writer_->db().DropFamily(name), StatusCode::kNotFound));
    return;
  }
  Write({{name, Mutation::Drop()}}, /*synced=*/true,
        [&] { return writer_->db().DropFamily(name); });
  if (live.contains(name)) return;
  for (HeldSnapshot& snapshot : snapshots_) snapshot.contents.erase(name);
  cursors_.remove_if([&](const HeldCursor& held) { return held.family == name; });
  if (load_ && load_->family == name) {
    Call([&] {
      const Status status = load_->loader.Finish();
      Require(!status.ok(), "a bulk load has gone into a dropped family");
      return status.code() == StatusCode::kClosed ? Status() : status;
    });
    AbandonLoad();
  }
}

void Simulation::Flush() {
  const std::string name = NextFamilyName();
  if (Call([&] { return FamilyNamed(name).Flush(); })) world_.promises.Flushed(name);
}

void Simulation::Compact() {
  const std::string name = NextFamilyName();
  const KeyRange range = inputs_.NextRange();
  ProgressCheck progress;
  if (Call([&] { return progress.After(FamilyNamed(name).Compact(range, progress.callback())); }))
    world_.promises.Flushed(name);
}

void Simulation::CancelACompaction() {
  const std::string name = NextFamilyName();
  std::stop_source stop;
  Call([&] {
    const Status status = FamilyNamed(name).Compact(
        {}, [&](const Progress&) { stop.request_stop(); }, stop.get_token());
    return status.code() == StatusCode::kCancelled && stop.stop_requested() ? Status() : status;
  });
}

void Simulation::WaitForIdle() {
  Call([&] { return writer_->db().WaitForIdle(); });
}

}  // namespace tamis::test
