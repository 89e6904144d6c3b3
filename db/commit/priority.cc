#include "db/commit/priority.h"

namespace tamis::internal {
namespace {

constexpr std::chrono::seconds kLongestWaitForPasses{1};

}  // namespace

// Returns the turn whose claim has not lapsed, or null.
const Priority::Turn* Priority::Standing() {
  if (turn_ != nullptr && (stopped_ || std::chrono::steady_clock::now() >= turn_->lapses_))
    SetTurn(nullptr);
  return turn_;
}

void Priority::SetTurn(const Turn* turn) {
  turn_ = turn;
  claimed_.store(turn != nullptr, std::memory_order_relaxed);
  changed_.NotifyAll();
}

Priority::Turn::Turn(Priority& priority, const ReadSet& claim,
                     std::chrono::steady_clock::duration longest)
    : priority_(priority), claim_(claim) {
  {
    const MutexLock lock(priority.mutex_);
    if (const Turn* outer = priority.Standing(); outer != nullptr && outer->thread_ == thread_)
      return;
    const uint64_t number = priority.turns_asked_++;
    while (priority.turns_given_ != number) priority.changed_.Wait(priority.mutex_);
    while (const Turn* other = priority.Standing())
      priority.changed_.WaitUntil(priority.mutex_, other->lapses_);
    const Time patience = std::chrono::steady_clock::now() + kLongestWaitForPasses;
    while (priority.passes_ > 0 && !priority.stopped_ &&
           std::chrono::steady_clock::now() < patience)
      priority.changed_.WaitUntil(priority.mutex_, patience);
    ++priority.turns_given_;
    lapses_ = std::chrono::steady_clock::now() + longest;
    priority.SetTurn(this);
  }
  // A write that did not see the claim may still hold the lock.
  const CommitLock::Guard earlier_writes(priority.commit_lock_);
}

// If the program's code has forked, the mutex may be held by a thread that the child lacks.
Priority::Turn::~Turn() {
  if (ForkCount() != forks_) return;
  const MutexLock lock(priority_.mutex_);
  if (priority_.turn_ == this) priority_.SetTurn(nullptr);
}

Priority::Pass::Pass(Priority& priority, std::optional<uint32_t> family) : priority_(priority) {
  const MutexLock lock(priority.mutex_);
  ++priority.passes_;
  const Turn* turn = priority.Standing();
  if (turn == nullptr || turn->thread_ == std::this_thread::get_id() ||
      (family && !turn->claim_.HasFamily(*family)))
    return;
  const uint64_t number = priority.turns_given_;
  const Time lapses = turn->lapses_;
  while (priority.turns_given_ == number && priority.Standing() != nullptr)
    priority.changed_.WaitUntil(priority.mutex_, lapses);
}

Priority::Pass::~Pass() {
  if (ForkCount() != forks_) return;
  const MutexLock lock(priority_.mutex_);
  if (--priority_.passes_ == 0) priority_.changed_.NotifyAll();
}

bool Priority::HoldsBack(std::string_view operations, std::thread::id writer) {
  const MutexLock lock(mutex_);
  const Turn* turn = Standing();
  return turn != nullptr && turn->thread_ != writer && turn->claim_.IsTouchedBy(operations);
}

void Priority::Stop() {
  const MutexLock lock(mutex_);
  stopped_ = true;
  changed_.NotifyAll();
}

}  // namespace tamis::internal
