// Looks into single files, with no open database and none around them. Nothing is locked or
// changed. The views and references that a callback gets last for that call.
#pragma once

#include "tamis/require_cxx20.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tamis/file_system.h"
#include "tamis/inspect.h"
#include "tamis/options.h"
#include "tamis/progress.h"
#include "tamis/statistics.h"
#include "tamis/status.h"

namespace tamis {

// A record of a log, which is one batch; or of a manifest, which is one edit.
struct FileRecord {
  uint64_t offset = 0;
  uint64_t bytes = 0;   // of its payload
  uint64_t number = 0;  // the sequence of a batch's first write, or the count of edits
  bool marker = false;  // it holds nothing, and says that all up to `number` had been synced
};

// A part of an edit. The names follow the file format, and are for showing.
struct ManifestChange {
  struct Field {
    std::string_view name;
    std::variant<uint64_t, double, std::string> value;
  };
  std::string_view kind;  // such as "table" or "removed_file"
  std::vector<Field> fields;
};

struct InspectOptions {
  std::shared_ptr<FileSystem> file_system = nullptr;  // null means FileSystem::Default()
  // How many absent keys to put to each filter chunk of a table. 0 to 100,000,000.
  uint64_t probes = 100'000;
  ProgressCallback progress = nullptr;  // in bytes of a table

  // Those that are set are called in the order of the file: a record, and then its parts.
  std::function<void(const FileRecord&)> on_record = nullptr;
  std::function<void(const StoredWrite&)> on_write = nullptr;
  std::function<void(const ManifestChange&)> on_change = nullptr;
};

enum class FileKind : uint8_t { kTable, kLog, kManifest, kWriterStatus };

// By its bytes, whatever its name. StatusCode::kInvalidArgument if it is none of these.
Result<FileKind> IdentifyFile(const std::filesystem::path& path,
                              const InspectOptions& options = {});

struct SizeHistogram {
  // Bucket 0 counts the size zero, and bucket n the sizes in [2^(n-1), 2^n).
  std::array<uint64_t, 33> buckets{};
  uint64_t count = 0;
  uint64_t sum = 0;
  uint64_t smallest = 0;
  uint64_t largest = 0;
};

struct PageReport {
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint32_t block = 0;  // from the start of the file
  // These are zero if it is damaged.
  uint64_t unpacked_bytes = 0;
  uint32_t rows = 0;
};

// Data blocks, then their filter chunk, then their page index.
struct ChunkReport {
  uint64_t offset = 0;
  uint64_t data_bytes = 0;
  uint64_t filter_bytes = 0;
  uint64_t index_bytes = 0;
  uint64_t keys = 0;
  uint64_t blocks = 0;
  std::string first_key;                  // of those that can be read
  FilterKind filter = FilterKind::kNone;  // never kAuto; kNone also if it is unusable
  double predicted_false_positive_rate = 1;
  uint64_t probes = 0;            // absent keys that its filter was asked for
  uint64_t false_positives = 0;   // those that it let pass
  std::vector<PageReport> pages;  // none if its index is damaged
};

struct TableReport {
  // Its run is zero, and so are the sequences of a bulk load: only the manifest knows those.
  FileInfo file;
  std::string family;
  std::vector<ChunkReport> chunks;
  SizeHistogram key_sizes;    // of distinct keys
  SizeHistogram value_sizes;  // of puts
  std::vector<Status> damage;
};

// Reads and checks all of a table. It goes on past damage, unless that is in the metadata. It gives
// `on_write` the rows, and then the range deletes.
Result<TableReport> InspectTable(const std::filesystem::path& path,
                                 const InspectOptions& options = {});

struct RecordsReport {
  uint64_t bytes = 0;    // of the file
  uint64_t records = 0;  // markers aside
  uint64_t end = 0;      // the offset at which the good records stop
  // What follows was never synced, as far as this file tells, and is not a whole record.
  bool torn_tail = false;
  Status damage;  // an error if what follows had been synced, or is malformed
};

// Reads a log or a manifest as far as it is good. A log's checksums cover its number, so that must
// still be the first number in its name.
Result<RecordsReport> InspectRecords(const std::filesystem::path& path,
                                     const InspectOptions& options = {});

// What a writer of a database last said of itself. It does so as it opens and closes, and every
// five seconds in between if anything has changed.
struct WriterStatus {
  static constexpr size_t kMostFamilies = 16;
  struct FamilyStatus {
    std::string name;
    Statistics statistics;
  };

  WallTime opened_at;
  WallTime written_at;
  bool closed = false;  // if not, it is running or it died
  Status health;        // as Db::Health, or the error of its Close; the message is cut at 1 KiB
  uint64_t memory_budget = 0;
  uint64_t max_open_files = 0;
  bool map_log = false;
  // None of these has files().
  Statistics statistics;
  std::vector<FamilyStatus> families;  // at most kMostFamilies, the busiest first
  // The writer that said this has the database open now. If another has, this is false.
  bool running = false;
};

// `path` is a database's folder, or the file itself. StatusCode::kNotFound if no writer has left
// one. The file is never synced, so StatusCode::kCorruption may follow a power loss, and says
// nothing about the data.
Result<WriterStatus> ReadWriterStatus(const std::filesystem::path& path,
                                      const InspectOptions& options = {});

// The id of the process that has the database in the folder `path` open for writing, as that
// process sees it, or 0 if that is unknown. Nullopt if none has. It never keeps a writer out.
Result<std::optional<uint32_t>> FindWriter(const std::filesystem::path& path,
                                           const InspectOptions& options = {});

}  // namespace tamis
