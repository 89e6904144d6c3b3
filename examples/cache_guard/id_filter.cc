#include "examples/cache_guard/id_filter.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <utility>

#include <fmt/format.h>
#include <cstddef>
#include <functional>
#include <vector>

#include "tamis/bloom_filter.h"
#include "tamis/redis_bloom_filter.h"
#include "tools/common/program.h"

namespace tamis::guard {
namespace {

BloomFilter Build(Items& items, const FilterSize& size) {
  const uint64_t keys = size.capacity.value_or(std::max<uint64_t>(items.Count() * 5 / 4, 1000));
  BloomFilter filter = tools::Unwrap(BloomFilter::Create(keys, size.rate));
  items.ForEachId([&filter](std::string_view id) { filter.Add(id); });
  return filter;
}

class LocalFilter final : public IdFilter {
 public:
  LocalFilter(Items& items, const FilterSize& size) : items_(items), filter_(Build(items, size)) {}

  std::optional<bool> MayExist(std::string_view id) override { return filter_.MayContain(id); }

  bool Put(std::string_view id, std::string_view value) override {
    filter_.Add(id);
    items_.Put(id, value);
    return true;
  }

 private:
  Items& items_;
  BloomFilter filter_;
};

// A write holds the table's write lock from its add to its commit, and so does each scan until the
// filter has its ids. So no row can slip in between.
class SharedFilter final : public IdFilter {
 public:
  SharedFilter(Items& items, const FilterSize& size, RedisOptions options)
      : items_(items), size_(size), options_(std::move(options)) {
    if (const Status status = Rebuild(); !status.ok()) Pause(status);
  }

  std::optional<bool> MayExist(std::string_view id) override {
    std::optional<bool> may_exist;
    WithFilter([&] {
      const Result<bool> answer = filter_->MayContain(id);
      if (answer.ok()) may_exist = *answer;
      return answer.status();
    });
    return may_exist;
  }

  bool Put(std::string_view id, std::string_view value) override {
    return WithFilter([&] {
      return items_.Exclusively([&] {
        Status status = filter_->Add(id).status();
        if (status.ok()) items_.Put(id, value);
        return status;
      });
    });
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Whether `use` worked. A filter that was lost or replaced is mended, and `use` is run again.
  bool WithFilter(const std::function<Status()>& use) {
    if (Clock::now() < next_try_) return false;
    Status status;
    for (int tries = 0; tries < 3; ++tries) {
      if (!filter_) status = Recover();
      if (filter_) status = use();
      if (status.ok()) return true;
      if (status.code() == StatusCode::kIoError) break;
      filter_.reset();
    }
    Pause(status);
    return false;
  }

  Status Recover() {
    Result<RedisBloomFilter> opened = RedisBloomFilter::Open(options_);
    if (opened.status().code() == StatusCode::kIoError) return opened.status();
    if (!opened.ok()) return Rebuild();
    // If each process replaced the other's filter, they would never stop.
    Status status = items_.Exclusively([&] { return Complete(*opened); });
    if (status.ok()) filter_ = std::move(*opened);
    return status;
  }

  // A filter that is found there may be stale: an older copy, or a push that timed out and landed
  // after its lock was gone.
  Status Complete(RedisBloomFilter& filter) {
    const Result<BloomFilter> copy = filter.Pull();
    if (!copy.ok()) return copy.status();
    constexpr size_t kBatchKeys = 4096;
    Status status;
    std::vector<BloomKey> missing;
    const auto add_missing = [&] {
      if (status.ok()) status = filter.MultiAdd(missing).status();
      missing.clear();
    };
    items_.ForEachId([&](std::string_view id) {
      if (!copy->MayContain(id)) missing.emplace_back(id);
      if (missing.size() == kBatchKeys) add_missing();
    });
    add_missing();
    return status;
  }

  Status Rebuild() {
    return items_.Exclusively([&] {
      Result<RedisBloomFilter> pushed = RedisBloomFilter::Push(
          Build(items_, size_), options_, RedisBloomFilter::IfExists::kReplace);
      if (!pushed.ok()) return pushed.status();
      filter_ = std::move(*pushed);
      return Status();
    });
  }

  // Without a pause, every request would wait for a time-out.
  void Pause(const Status& cause) {
    fmt::print(stderr, "cache_guard: going on without the filter: {}\n",
               tools::Escape(cause.message()));
    next_try_ = Clock::now() + std::chrono::seconds(1);
  }

  Items& items_;
  const FilterSize size_;
  const RedisOptions options_;
  std::optional<RedisBloomFilter> filter_;
  Clock::time_point next_try_;
};

}  // namespace

std::unique_ptr<IdFilter> IdFilter::Local(Items& items, const FilterSize& size) {
  return std::make_unique<LocalFilter>(items, size);
}

std::unique_ptr<IdFilter> IdFilter::Shared(Items& items, const FilterSize& size,
                                           const std::string& redis_url) {
  return std::make_unique<SharedFilter>(items, size,
                                        tools::Unwrap(RedisOptions::FromUrl(redis_url)));
}

}  // namespace tamis::guard
