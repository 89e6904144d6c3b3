#include "tamis/family.h"

#include <utility>

#include "db/engine.h"
#include "db/limits.h"
#include "db/log/batch_format.h"
#include "db/read/lookup.h"
#include "db/read/multi_get.h"
#include "db/read/range_reader.h"
#include "db/report.h"
#include "util/error.h"
#include "util/memory/buffer.h"

namespace tamis {

using internal::Closed;
using internal::Engine;
using internal::FamilyState;

namespace {

Status WriteOne(Engine* engine, FamilyState* family, std::string_view key,
                std::optional<std::string_view> value, const WriteOptions& options) {
  if (engine == nullptr) return Closed();
  TAMIS_RETURN_IF_ERROR(internal::CheckSizes(key, value));
  const auto operation = internal::Operation::Of(family->id(), key, value);
  internal::Scratch scratch;
  char* encoded = scratch.Reset(MaxEncodedSize(operation)).data();
  return engine->writer().Write({{encoded, Encode(operation, encoded)}, 1, {&family, 1}},
                                options.sync);
}

// `steps` is nothing, or the vector for an explanation.
template <class... Steps>
Result<bool> ReadOne(Engine* engine, FamilyState* family, internal::LookupRequest request,
                     const ReadOptions& options, Steps&... steps) {
  if (engine == nullptr) return Closed();
  TAMIS_RETURN_IF_ERROR(internal::CheckSizes(request.key));
  TAMIS_ASSIGN_OR_RETURN(request.snapshot, engine->SequenceOf(options));
  request.fill_cache = options.fill_cache;
  return Lookup(engine->context(), *family, request, steps...);
}

}  // namespace

Family::Family(std::shared_ptr<Engine> engine, std::shared_ptr<FamilyState> state)
    : engine_(std::move(engine)), state_(std::move(state)) {}

Status Family::Put(std::string_view key, std::string_view value,
                   const WriteOptions& options) const {
  return WriteOne(engine_.get(), state_.get(), key, value, options);
}

Status Family::Delete(std::string_view key, const WriteOptions& options) const {
  return WriteOne(engine_.get(), state_.get(), key, std::nullopt, options);
}

Result<std::optional<std::string>> Family::Get(std::string_view key,
                                               const ReadOptions& options) const {
  std::string value;
  TAMIS_ASSIGN_OR_RETURN(const bool found, GetInto(key, value, options));
  return found ? std::optional(std::move(value)) : std::nullopt;
}

Result<bool> Family::GetInto(std::string_view key, std::string& value,
                             const ReadOptions& options) const {
  return ReadOne(engine_.get(), state_.get(), {.key = key, .value = &value}, options);
}

Result<bool> Family::Contains(std::string_view key, const ReadOptions& options) const {
  return ReadOne(engine_.get(), state_.get(), {.key = key}, options);
}

Result<bool> Family::MayContain(std::string_view key, const ReadOptions& options) const {
  return ReadOne(engine_.get(), state_.get(), {.key = key, .filters_only = true}, options);
}

Result<std::vector<std::optional<std::string>>> Family::MultiGet(
    std::span<const std::string_view> keys, const ReadOptions& options) const {
  if (engine_ == nullptr) return Closed();
  for (const std::string_view key : keys) TAMIS_RETURN_IF_ERROR(internal::CheckSizes(key));
  TAMIS_ASSIGN_OR_RETURN(const auto snapshot, engine_->SequenceOf(options));
  return internal::MultiGet(engine_->context(), *state_, keys, snapshot, options.fill_cache);
}

Result<Explanation> Family::Explain(std::string_view key, const ReadOptions& options) const {
  Explanation explanation;
  std::string value;
  TAMIS_ASSIGN_OR_RETURN(
      const bool found, ReadOne(engine_.get(), state_.get(), {.key = key, .value = &value}, options,
                                explanation.steps));
  if (found) explanation.value = std::move(value);
  return explanation;
}

Iterator Family::NewIterator(const KeyRange& range, const ReadOptions& options) const {
  if (engine_ == nullptr) return Iterator(nullptr);
  const auto snapshot = engine_->SequenceOf(options);
  if (!snapshot.ok()) return Iterator(std::make_unique<internal::RangeReader>(snapshot.status()));
  return Iterator(std::make_unique<internal::RangeReader>(engine_->shared_context(), state_, range,
                                                          *snapshot, options.fill_cache));
}

Status Family::Flush() const { return engine_ != nullptr ? engine_->Flush(*state_) : Closed(); }

Status Family::Compact(const KeyRange& range) const {
  return engine_ != nullptr ? engine_->Compact(*state_, range) : Closed();
}

Result<std::vector<FileInfo>> Family::ListFiles() const {
  const std::shared_ptr<const internal::View> view =
      engine_ != nullptr ? state_->PinView() : nullptr;
  if (view == nullptr) return Closed();
  return DescribeFiles(*view);
}

Statistics Family::GetStatistics() const {
  return engine_ != nullptr ? StatisticsOf(*state_) : Statistics();
}

std::string Family::name() const { return engine_ != nullptr ? state_->name() : std::string(); }

FamilyOptions Family::options() const {
  return engine_ != nullptr ? state_->options() : FamilyOptions();
}

}  // namespace tamis
