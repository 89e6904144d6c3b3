// The actions that begin, disturb and end transactions.

#include <utility>

#include "tests/stress/simulation.h"
#include "tests/support/assertions.h"

namespace tamis::test {
namespace {

constexpr size_t kMostTransactions = 4;
constexpr uint64_t kTriesOfTransact = 10;

}  // namespace

Simulation::HeldTransaction& Simulation::Hold(Transaction* managed) {
  HeldTransaction& held = transactions_.emplace_back(world_.promises.live(), world_.now());
  held.handle = managed != nullptr ? managed : &held.owned.emplace(writer_->db().Begin());
  if (settings_.hide_scans_from_transactions) held.snapshot = writer_->db().GetSnapshot();
  return held;
}

void Simulation::BeginTransaction() {
  if (transactions_.size() == kMostTransactions) EndTransaction();
  HeldTransaction& held = Hold(/*managed=*/nullptr);
  if (!random_.OneIn(4)) Use(held);
}

void Simulation::UseTransaction() {
  if (transactions_.empty()) return BeginTransaction();
  Use(*random_.Position(transactions_));
}

void Simulation::DisturbTransaction() {
  if (!transactions_.empty()) WriteNearRead(*random_.Position(transactions_));
}

// Random writes seldom meet a short stretch, and still less often the keys just inside and outside
// its ends.
void Simulation::WriteNearRead(const HeldTransaction& held) {
  if (held.model.reads().empty()) return;
  const TransactionModel::Read& read = *random_.Position(held.model.reads());
  if (read.dropped) return;
  const std::string& begin = read.stretch.begin_key();
  const std::string end = read.stretch.end_key().value_or(inputs_.NextKey());
  const auto shortened = [](const std::string& key) { return key.substr(0, key.size() - 1); };
  const std::string key =
      random_.OneOf({begin, begin, begin + '\0', shortened(begin), end, shortened(end)});
  PlannedWrite write{read.family, PlannedWrite::Put{key, inputs_.NextValue(), NextTtl()}};
  if (random_.OneIn(4)) {
    write.what = PlannedWrite::Delete{key};
  } else if (random_.OneIn(6)) {
    write.what = random_.OneOf({KeyRange::Between(shortened(key), key), OnlyKey(key),
                                KeyRange::Between(key, key + '\xff')});
  }
  WritePlanned({write});
}

void Simulation::EndTransaction() {
  if (transactions_.empty()) Use(Hold(/*managed=*/nullptr));
  const auto held = random_.Position(transactions_);
  if (random_.OneIn(8)) {
    held->owned.reset();
  } else {
    if (random_.OneIn(2)) WriteIn(*held);
    Commit(*held);
  }
  // Its iterators outlive it. Those of a plain snapshot go on working.
  if (!held->snapshot) {
    for (TransactionCursor& cursor : held->cursors) CheckIsClosed(cursor);
  }
  transactions_.erase(held);
}

void Simulation::CheckIsClosed(TransactionCursor& cursor) {
  Call([&] { return Refusal(cursor.TryToSeek(), StatusCode::kClosed, "a stale iterator's move"); });
}

void Simulation::Commit(HeldTransaction& held) {
  const WriteOptions options = NextWriteOptions();
  AttemptCommit(held, options);
  Status status;
  const bool judged = Call([&] {
    status = held.handle->Commit(options);
    return JudgeCommit(held, status);
  });
  if (judged) SettleCommit(held, status.ok(), options);
  Require(IsError(held.handle->status(), StatusCode::kClosed));
}

// A commit that must fail is not put in doubt, so no crash may leave it.
void Simulation::AttemptCommit(HeldTransaction& held, const WriteOptions& options) {
  const TransactionModel& model = held.model;
  const Contents& live = world_.promises.live();
  std::optional<Change> change = ChangeOf(model.writes(), live, world_.now(), options.ttl);
  held.invalid = held.spoiled || !change;
  if (held.invalid) {
    held.objection = "an increment fails";
  } else if (model.writes_to_dropped_family()) {
    held.objection = "it writes to a dropped family";
  } else if (!model.writes().empty()) {
    held.objection = model.FindStaleRead(live, world_.now());
  }
  if (!held.objection) world_.promises.Attempt(std::move(*change));
}

// Returns success for a refusal that has a cause, and passes on the errors that need a fault.
Status Simulation::JudgeCommit(const HeldTransaction& held, const Status& status) {
  bool has_cause = false;
  switch (status.code()) {
    case StatusCode::kOk:
      Require(!held.objection, "a transaction has committed, but " + held.objection.value_or(""));
      ++world_.totals.commits;
      return {};
    case StatusCode::kConflict:
      Require(status.conflict() != nullptr && !status.conflict()->condition,
              "a transaction's conflict is not described as one");
      has_cause = held.model.HasCauseFor(status.conflict(), world_.now());
      ++world_.totals.conflicts;
      break;
    case StatusCode::kInvalidArgument:
      has_cause = held.invalid;
      break;
    case StatusCode::kClosed:
      has_cause = held.model.writes_to_dropped_family();
      break;
    default:
      return status;
  }
  Require(has_cause, "a commit has no cause for \"" + status.ToString() + "\"");
  return {};
}

void Simulation::SettleCommit(const HeldTransaction& held, bool committed,
                              const WriteOptions& options) {
  if (committed) {
    Acknowledge(options.sync);
  } else if (!held.objection) {
    world_.promises.Withdraw();
  }
}

// The present try is the last of `transactions_`.
void Simulation::Transact() {
  const WriteOptions options = NextWriteOptions();
  const uint64_t disturbed_tries = !is_short() && random_.OneIn(5)
                                       ? random_.OneOf<uint64_t>({4, 6, kTriesOfTransact})
                                       : random_.Below(2);
  uint64_t tries = 0;
  bool gave_up = false;
  const auto work = [&](Transaction& transaction) -> Status {
    Require(!gave_up && tries < kTriesOfTransact, "Transact has tried once too often");
    if (tries++ > 0) {
      Require(transactions_.back().model.HasCauseFor(nullptr, world_.now()),
              "Transact has tried again without a cause");
      ++world_.totals.conflicts;
      SettleCommit(transactions_.back(), /*committed=*/false, options);
      transactions_.pop_back();
    }
    HeldTransaction& held = Hold(&transaction);
    Use(held);
    if (tries <= disturbed_tries) DisturbFromInside(held);
    gave_up = random_.OneIn(30);
    if (gave_up) return {StatusCode::kCancelled, "the function gives up"};
    AttemptCommit(held, options);
    return {};
  };

  Status status;
  const bool judged = Call([&] {
    status = writer_->db().Transact(work, options);
    Require(tries > 0, "Transact has not run its function");
    if (gave_up) return Refusal(status, StatusCode::kCancelled, "a function that gives up");
    Require(status.code() != StatusCode::kConflict || tries == kTriesOfTransact,
            "Transact has stopped trying too early");
    return JudgeCommit(transactions_.back(), status);
  });
  if (judged && !gave_up) SettleCommit(transactions_.back(), status.ok(), options);
  transactions_.pop_back();
}

// The function of Transact may make any call on the database, even while it has priority.
void Simulation::DisturbFromInside(HeldTransaction& held) {
  const std::string name = NextFamilyName();
  const std::string key = inputs_.NextKey();
  LookUpIn(held, name, key);
  WriteIn(held);
  if (random_.OneIn(3)) {
    (this->*random_.OneOf({&Simulation::DeleteRange, &Simulation::FinishLoad,
                           &Simulation::DropFamily, &Simulation::Flush, &Simulation::PassTime}))();
  }
  if (random_.OneIn(8) || !world_.promises.live().contains(name)) return WriteNearRead(held);
  WritePlanned({{name, PlannedWrite::Put{key, inputs_.NextValue(), NextTtl()}}});
}

}  // namespace tamis::test
