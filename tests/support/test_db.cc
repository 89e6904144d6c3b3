#include "tests/support/test_db.h"

#include <tuple>
#include <utility>

#include "db/engine/engine.h"
#include "tests/support/assertions.h"

namespace tamis::test {

TestDb::TestDb(Options options, Scheduling scheduling, uint64_t seed)
    : options_(std::move(options)), scheduling_(scheduling), seeds_(seed), db_(Must(Open())) {}

// The interceptor may refer to variables that are already gone.
TestDb::~TestDb() { files_->Intercept(nullptr); }

Result<Db> TestDb::Open() {
  Options options = options_;
  if (options.file_system == nullptr) options.file_system = files_;
  if (scheduling_ == Scheduling::kThreaded) return Db::Open(path_, options);
  executor_ = std::make_shared<SteppedExecutor>(seeds_.Next());
  if (options.clock == nullptr) options.clock = executor_;
  return internal::Engine::Open(path_, options, executor_);
}

Status TestDb::Reopen() {
  std::ignore = db_.Close();
  Result<Db> opened = Open();
  if (opened.ok()) db_ = std::move(*opened);
  return opened.status();
}

Status TestDb::ReopenFrom(const FolderImage& image) {
  std::ignore = db_.Close();
  WriteFolder(path_, image);
  return Reopen();
}

uint64_t TestDb::FolderBytes() const {
  uint64_t bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    if (!entry.path().filename().native().starts_with("RESERVE-")) bytes += entry.file_size();
  }
  return bytes;
}

FamilyOptions TinyFamily() {
  return {.memstore_size = 8 << 10, .block_size = 256, .file_size = 4 << 10};
}

FamilyOptions ManualFamily() { return {.auto_compaction = false}; }

}  // namespace tamis::test
