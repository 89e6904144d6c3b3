#include "db/log/log_file.h"

#include <utility>

#include "util/error.h"

namespace tamis::internal {

Result<NewLog> CreateLog(FileStore& store) {
  const NumberedFile name{FileType::kLog, store.NewFileNumber()};
  const auto create = [&]() -> Result<NewLog> {
    TAMIS_ASSIGN_OR_RETURN(auto file, store.Create(name));
    TAMIS_ASSIGN_OR_RETURN(
        RecordWriter writer,
        RecordWriter::Start(std::move(file), LogId(name.number), store.NewSeed()));
    TAMIS_RETURN_IF_ERROR(writer.Sync());
    TAMIS_RETURN_IF_ERROR(store.SyncNames());
    return NewLog{name.number, std::move(writer)};
  };
  Result<NewLog> log = create();
  if (!log.ok()) store.Remove(name);
  return log;
}

Result<RecordReader> OpenLog(FileStore& store, uint64_t number) {
  TAMIS_ASSIGN_OR_RETURN(RecordReader reader, OpenLogToSalvage(store, number));
  TAMIS_RETURN_IF_ERROR(reader.header_status());
  return reader;
}

Result<RecordReader> OpenLogToSalvage(FileStore& store, uint64_t number) {
  const NumberedFile name{FileType::kLog, number};
  TAMIS_ASSIGN_OR_RETURN(auto file, store.Open(name));
  return RecordReader::OpenToSalvage(std::move(file), store.PathOf(name), LogId(number));
}

}  // namespace tamis::internal
