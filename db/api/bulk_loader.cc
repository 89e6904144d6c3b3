#include "tamis/bulk_loader.h"

#include <utility>

#include "db/engine/loader.h"
#include "util/error.h"

namespace tamis {

// A loader that was moved from has no inside, and answers "closed".
BulkLoader::BulkLoader(std::unique_ptr<internal::Loader> loader) : loader_(std::move(loader)) {}
BulkLoader::BulkLoader(BulkLoader&&) noexcept = default;
BulkLoader& BulkLoader::operator=(BulkLoader&&) noexcept = default;
BulkLoader::~BulkLoader() = default;

Status BulkLoader::Put(std::string_view key, std::string_view value,
                       std::optional<std::chrono::milliseconds> ttl) {
  return loader_ != nullptr ? loader_->Put(key, value, ttl) : internal::Closed();
}

Status BulkLoader::Finish(const ProgressCallback& progress) {
  return loader_ != nullptr ? loader_->Finish(progress) : internal::Closed();
}

}  // namespace tamis
