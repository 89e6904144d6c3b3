#include "examples/cache_guard/id_filter.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <utility>

#include <fmt/core.h>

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

// A write and a rebuild each hold the table's write lock, so that no row can slip in between the
// scan of a rebuild and its push.
class SharedFilter final : public IdFilter {
 public:
  SharedFilter(Items& items, const FilterSize& size, RedisOptions options)
      : items_(items), size_(size), options_(std::move(options)) {
    Rebuild();
  }

  std::optional<bool> MayExist(std::string_view id) override {
    if (!Ready()) return std::nullopt;
    const Result<bool> answer = filter_->MayContain(id);
    return Worked(answer.status()) ? std::optional(*answer) : std::nullopt;
  }

  bool Put(std::string_view id, std::string_view value) override {
    if (!Ready()) return false;
    items_.Exclusively([&] {
      if (Worked(filter_->Add(id).status())) items_.Put(id, value);
    });
    return filter_.has_value();
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool Ready() {
    if (filter_ || Clock::now() < next_try_) return filter_.has_value();
    // Another process may have rebuilt it already.
    Result<RedisBloomFilter> opened = RedisBloomFilter::Open(options_);
    if (opened.status().code() == StatusCode::kIoError) return Worked(opened.status());
    if (opened.ok() && may_reuse_) {
      filter_ = std::move(*opened);
    } else {
      Rebuild();
    }
    return filter_.has_value();
  }

  void Rebuild() {
    items_.Exclusively([&] {
      Result<RedisBloomFilter> pushed = RedisBloomFilter::Push(
          Build(items_, size_), options_, RedisBloomFilter::IfExists::kReplace);
      if (!Worked(pushed.status())) return;
      filter_ = std::move(*pushed);
      may_reuse_ = true;
    });
  }

  bool Worked(const Status& status) {
    if (status.ok()) return true;
    fmt::print(stderr, "cache_guard: going on without the filter: {}\n",
               tools::Escape(status.message()));
    filter_.reset();
    if (status.code() == StatusCode::kCorruption) may_reuse_ = false;
    // Without a pause, every request would wait for a time-out.
    next_try_ = Clock::now() + std::chrono::seconds(1);
    return false;
  }

  Items& items_;
  const FilterSize size_;
  const RedisOptions options_;
  std::optional<RedisBloomFilter> filter_;
  bool may_reuse_ = false;  // not one from before our start, or one that was found damaged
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
