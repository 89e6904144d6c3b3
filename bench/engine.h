// What db_bench needs of a key-value engine. Every call throws Error if the engine reports one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tamis::bench {

struct Row {
  std::string_view key;
  std::string_view value;
};

// One thread's buffers, batch and iterator. The views that a call returns live until the next call.
class Client {
 public:
  virtual ~Client() = default;

  virtual void Put(std::string_view key, std::string_view value) = 0;
  virtual void Delete(std::string_view key) = 0;

  virtual void BatchPut(std::string_view key, std::string_view value) = 0;
  virtual void BatchDelete(std::string_view key) = 0;
  // Writes the batch and empties it.
  virtual void Commit() = 0;

  virtual std::optional<std::string_view> Get(std::string_view key) = 0;

  // Each of these makes a new iterator.
  virtual std::optional<Row> First() = 0;
  virtual std::optional<Row> Last() = 0;
  virtual std::optional<Row> Seek(std::string_view key) = 0;
  // Only after a call that gave a row.
  virtual std::optional<Row> Next() = 0;
  virtual std::optional<Row> Prev() = 0;
};

struct ReadCounts {
  uint64_t data_reads = 0;  // pages or blocks consulted, cached or not
  uint64_t bytes_read = 0;
  uint64_t files_opened = 0;
};

struct BytesWritten {
  uint64_t bytes = 0;
  std::string_view source;  // who counted them
};

// An open database. Its clients must be destroyed before it is closed.
class Engine {
 public:
  virtual ~Engine() = default;

  // Called by the thread that will use it.
  virtual std::unique_ptr<Client> NewClient() = 0;

  virtual void Flush() = 0;
  virtual void Compact() = 0;
  // Returns once no background work is running or due.
  virtual void Settle() = 0;
  virtual void Close() = 0;

  // The version, and the options in force.
  virtual std::string Describe() = 0;
  // The engine's own report, in whole lines.
  virtual std::string Stats() = 0;

  // These count from the open, and need Settings::statistics. Not every engine counts its reads.
  virtual std::optional<ReadCounts> CountReads() = 0;
  virtual BytesWritten CountWrites() = 0;
};

}  // namespace tamis::bench
