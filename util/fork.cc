#include "util/fork.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include "util/cpu.h"

namespace tamis::internal {
namespace {

// A thread delays fork() by holding a gate, and fork() takes them all. There are many, so that
// threads seldom share one.
struct alignas(kCacheLineSize) ForkGate {
  std::mutex mutex;
};
constinit std::array<ForkGate, 32> fork_gates;
constinit std::atomic<uint32_t> fork_gates_given = 0;
constinit thread_local ForkGate* own_fork_gate = nullptr;
constinit thread_local uint32_t fork_delays = 0;

constinit std::atomic<uint32_t> fork_count = 0;
constinit ForkSafeMutex fork_hooks_mutex;
std::list<std::function<void()>>& ForkHooks() {
  // The list is never destroyed, since a database may be closed after main() has ended.
  static auto& hooks = *new std::list<std::function<void()>>;
  return hooks;
}

void CloseForkGates() {
  for (ForkGate& gate : fork_gates) gate.mutex.lock();
}

void OpenForkGates() {
  for (ForkGate& gate : fork_gates) gate.mutex.unlock();
}

void StartChild() {
  OpenForkGates();
  ++fork_count;
  for (const std::function<void()>& hook : ForkHooks()) hook();
}

// This runs before main(), so that no fork can come in the middle of it.
[[gnu::constructor]] void WatchForks() {
  pthread_atfork(CloseForkGates, OpenForkGates, StartChild);
}

}  // namespace

uint32_t ForkCount() { return fork_count; }

void ForkDelay::Begin() {
  if (fork_delays++ > 0) return;
  if (own_fork_gate == nullptr) [[unlikely]]
    own_fork_gate = &fork_gates[fork_gates_given++ % fork_gates.size()];
  own_fork_gate->mutex.lock();
}

void ForkDelay::End() {
  if (--fork_delays == 0) own_fork_gate->mutex.unlock();
}

ForkHook::ForkHook(std::function<void()> in_child) {
  const MutexLock lock(fork_hooks_mutex);
  place_ = ForkHooks().insert(ForkHooks().end(), std::move(in_child));
}

ForkHook::~ForkHook() {
  const MutexLock lock(fork_hooks_mutex);
  ForkHooks().erase(place_);
}

}  // namespace tamis::internal
