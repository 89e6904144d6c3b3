#pragma once

#include <cstdint>

#include "db/store/file_store.h"
#include "db/store/record_file.h"
#include "tamis/status.h"

namespace tamis::internal {

struct NewLog {
  uint64_t number;
  RecordWriter writer;
};

// Makes an empty log that survives power loss, but that the manifest does not list yet.
Result<NewLog> CreateLog(FileStore& store);

// These are RecordReader's two ways of opening, for the log with that number.
Result<RecordReader> OpenLog(FileStore& store, uint64_t number);
Result<RecordReader> OpenLogToSalvage(FileStore& store, uint64_t number);

}  // namespace tamis::internal
