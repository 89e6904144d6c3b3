#include "tamis/bloom_filter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "filter/saved_filter.h"
#include "filter/stack.h"
#include "tamis/file_system.h"
#include "util/error.h"
#include "util/hash.h"

namespace tamis {
namespace internal {
namespace {

// These numbers are part of the saved format.
enum class NumberKind : uint8_t { kNonNegative = 1, kNegative = 2, kFloat = 3 };

uint64_t HashNumber(NumberKind kind, uint64_t bits) {
  return Scramble(Scramble(bits) + static_cast<uint64_t>(kind));
}

Status CheckBloomArguments(uint64_t keys, double rate) {
  if (keys == 0) return InvalidArgument("a filter must expect at least 1 key");
  if (rate >= kMinBloomRate && rate < 1) return {};
  return InvalidArgument("the false-positive rate must be from ", kMinBloomRate,
                         " to below 1, not ", rate);
}

Result<std::unique_ptr<BloomStack>> NewBloomStack(bool grows, double rate,
                                                  const BloomShape& shape) {
  std::vector<std::unique_ptr<BloomStage>> stages(1);
  TAMIS_ASSIGN_OR_RETURN(stages[0], BloomStage::Create(shape));
  return std::make_unique<BloomStack>(grows, rate, std::move(stages));
}

// Calls `answer` with each key's hash, while it prefetches the lines of the keys that follow.
std::vector<bool> AnswerAll(const BloomStack& stack, std::span<const BloomKey> keys,
                            const auto& answer) {
  constexpr size_t kAhead = 16;
  for (const BloomKey key : keys.first(std::min(kAhead, keys.size()))) stack.Prefetch(key.hash());
  std::vector<bool> answers(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i + kAhead < keys.size()) stack.Prefetch(keys[i + kAhead].hash());
    answers[i] = answer(keys[i].hash());
  }
  return answers;
}

}  // namespace
}  // namespace internal

BloomKey::BloomKey(std::string_view key) : hash_(internal::HashKey(key)) {}

uint64_t BloomKey::HashUnsigned(uint64_t number) {
  return internal::HashNumber(internal::NumberKind::kNonNegative, number);
}

uint64_t BloomKey::HashSigned(int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  return number < 0 ? internal::HashNumber(internal::NumberKind::kNegative, bits)
                    : HashUnsigned(bits);
}

uint64_t BloomKey::HashDouble(double number) {
  if (number == std::trunc(number) && number >= -0x1p63 && number < 0x1p64) {
    return number < 0 ? HashSigned(static_cast<int64_t>(number))
                      : HashUnsigned(static_cast<uint64_t>(number));
  }
  constexpr uint64_t kOneNan = 0x7FF8'0000'0000'0000;
  return internal::HashNumber(internal::NumberKind::kFloat,
                              std::isnan(number) ? kOneNan : std::bit_cast<uint64_t>(number));
}

BloomFilter::BloomFilter(std::unique_ptr<internal::BloomStack> stack) : stack_(std::move(stack)) {}
BloomFilter::BloomFilter(BloomFilter&&) noexcept = default;
BloomFilter& BloomFilter::operator=(BloomFilter&&) noexcept = default;
BloomFilter::~BloomFilter() = default;

Result<BloomFilter> BloomFilter::Create(uint64_t expected_keys, double false_positive_rate) {
  TAMIS_RETURN_IF_ERROR(internal::CheckBloomArguments(expected_keys, false_positive_rate));
  TAMIS_ASSIGN_OR_RETURN(const auto shape,
                         internal::ShapeForRate(expected_keys, false_positive_rate));
  TAMIS_ASSIGN_OR_RETURN(auto stack,
                         internal::NewBloomStack(/*grows=*/false, false_positive_rate, shape));
  return BloomFilter(std::move(stack));
}

Result<BloomFilter> BloomFilter::CreateWithBits(uint64_t bits, uint32_t hash_count) {
  if (bits < 1 || bits > kMaxBloomBits) {
    return internal::InvalidArgument("a filter has 1 to ", kMaxBloomBits, " bits, not ", bits);
  }
  if (hash_count < 1 || hash_count > kMaxBloomHashes) {
    return internal::InvalidArgument("the hash count must be from 1 to ", kMaxBloomHashes, ", not ",
                                     hash_count);
  }
  internal::BloomShape shape{
      .line_count = static_cast<uint32_t>((bits - 1) / internal::kBloomLineBits + 1),
      .hash_count = hash_count};
  // The capacity is the number of keys that set half of the bits, where this hash count is best.
  shape.capacity =
      static_cast<uint64_t>(static_cast<double>(shape.bits()) * std::numbers::ln2 / hash_count);
  // Round to a float, so that the saved bytes do not depend on the last digit of a machine's pow().
  const auto rate = static_cast<double>(static_cast<float>(RateAtCapacity(shape)));
  TAMIS_ASSIGN_OR_RETURN(auto stack, internal::NewBloomStack(/*grows=*/false, rate, shape));
  return BloomFilter(std::move(stack));
}

Result<BloomFilter> BloomFilter::CreateGrowing(uint64_t initial_keys, double false_positive_rate) {
  TAMIS_RETURN_IF_ERROR(internal::CheckBloomArguments(initial_keys, false_positive_rate));
  // The first stage has a minimum size, because the rate of only a few lines is a matter of luck.
  constexpr uint64_t kLeastKeys = 1024;
  TAMIS_ASSIGN_OR_RETURN(
      const auto shape,
      internal::ShapeForRate(std::max(initial_keys, kLeastKeys),
                             internal::BloomStack::RateOfStage(false_positive_rate, 0)));
  TAMIS_ASSIGN_OR_RETURN(auto stack,
                         internal::NewBloomStack(/*grows=*/true, false_positive_rate, shape));
  return BloomFilter(std::move(stack));
}

Result<BloomFilter> BloomFilter::Load(const std::filesystem::path& path) {
  TAMIS_ASSIGN_OR_RETURN(const auto file, FileSystem::Default()->OpenFile(path));
  TAMIS_ASSIGN_OR_RETURN(auto stack, internal::ReadBloomStack(*file, path));
  return BloomFilter(std::move(stack));
}

Status BloomFilter::Save(const std::filesystem::path& path) const {
  return SaveBloomStack(*stack_, *FileSystem::Default(), path);
}

Result<BloomFilter> BloomFilter::FromBits(const BloomFilterInfo& info, std::string_view bytes) {
  const internal::BloomShape shape{
      .line_count = static_cast<uint32_t>(info.bits / internal::kBloomLineBits),
      .hash_count = info.hash_count,
      .capacity = info.capacity};
  TAMIS_ASSIGN_OR_RETURN(auto stack,
                         internal::NewBloomStack(/*grows=*/false, info.target_rate, shape));
  std::ranges::copy(bytes, stack->stage(0).bytes().begin());
  return BloomFilter(std::move(stack));
}

void BloomFilter::AppendBits(std::string& bytes) const {
  stack_->stage(0).AppendBytes(0, stack_->stage(0).shape().bytes(), bytes);
}

bool BloomFilter::Add(std::string_view key) { return stack_->Add(internal::HashKey(key)); }
bool BloomFilter::Add(BloomKey key) { return stack_->Add(key.hash()); }

bool BloomFilter::MayContain(std::string_view key) const { return stack_->MayContain(key); }
bool BloomFilter::MayContain(BloomKey key) const { return stack_->MayContain(key.hash()); }

std::vector<bool> BloomFilter::MultiAdd(std::span<const BloomKey> keys) {
  internal::BloomStack& stack = *stack_;
  return internal::AnswerAll(stack, keys, [&stack](uint64_t hash) { return stack.Add(hash); });
}

std::vector<bool> BloomFilter::MultiMayContain(std::span<const BloomKey> keys) const {
  const internal::BloomStack& stack = *stack_;
  return internal::AnswerAll(stack, keys,
                             [&stack](uint64_t hash) { return stack.MayContain(hash); });
}

Status BloomFilter::Merge(const BloomFilter& other) {
  if (stack_->grows() || other.stack_->grows()) {
    return internal::InvalidArgument(
        "a filter that grows cannot be merged, since the union would not keep its rate");
  }
  const internal::BloomShape& ours = stack_->stage(0).shape();
  const internal::BloomShape& theirs = other.stack_->stage(0).shape();
  if (ours.line_count != theirs.line_count || ours.hash_count != theirs.hash_count) {
    return internal::InvalidArgument(
        "a filter of ", theirs.bits(), " bits and ", theirs.hash_count,
        " hashes cannot be merged into one of ", ours.bits(), " bits and ", ours.hash_count,
        " hashes; make both for the same number of keys and the same rate");
  }
  stack_->stage(0).Merge(other.stack_->stage(0));
  if (!other.lowercase()) stack_->set_lowercase(false);
  return {};
}

void BloomFilter::MarkLowercase() { stack_->set_lowercase(true); }
bool BloomFilter::lowercase() const { return stack_->lowercase(); }

BloomFilterInfo BloomFilter::Info() const { return stack_->Info(); }

}  // namespace tamis
