// A cache guard: a filter, then a Tamis cache, then SQLite. A cache cannot help with ids that do
// not exist, and a filter can. docs/filters.md describes it.
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "examples/cache_guard/id_filter.h"
#include "examples/cache_guard/items.h"
#include "examples/demo/workspace.h"
#include "tamis/db.h"
#include "tools/common/program.h"
#include "tools/rows/row_reader.h"
#include "tools/syntax/command.h"

namespace tamis::guard {
namespace {

using tools::Check;
using tools::Unwrap;

// The way of a request. Two are run side by side, of which one has no filter.
struct Path {
  std::optional<std::string> Get(std::string_view id) {
    if (filter != nullptr) {
      const std::optional<bool> may_exist = filter->MayExist(id);
      if (!may_exist.has_value()) ++fell_through;
      if (!may_exist.value_or(true)) return std::nullopt;
    }
    if (std::optional<std::string> cached = Unwrap(cache.Get(id))) return cached;
    ++queries;
    std::optional<std::string> value = items.Get(id);
    if (value) {
      Check(cache.Put(id, *value, {.ttl = ttl}));
    } else {
      ++futile_queries;
    }
    return value;
  }

  IdFilter* filter;
  Family cache;
  std::chrono::milliseconds ttl;
  Items& items;
  uint64_t queries = 0;
  uint64_t futile_queries = 0;
  uint64_t fell_through = 0;
};

class GuardCommand final : public tools::Command {
 public:
  GuardCommand() : Command("cache_guard", "Replay requests with and without a filter") {
    syntax_.Argument("SQLITE_DB", path_, "With a table items(id TEXT PRIMARY KEY, value)");
    syntax_.Argument("REQUESTS", requests_, "A file; - for standard input");
    syntax_.Text("--redis", "URL", redis_, "Share the filter there, replacing any filter it has");
    syntax_.Number("--rate", rate_, "The filter's false-positive rate, in place of 0.01");
    syntax_.Integer("--capacity", capacity_, "Its keys, in place of a quarter more than the rows");
    syntax_.Duration("--ttl", ttl_, "How long the cache keeps a row, in place of 10m");
    syntax_.details = "A line with an id reads that row. An id, a tab and a value writes it.";
    syntax_.examples = {{"Ask for a million ids", "seq 1000000 | cache_guard shop.sqlite -"}};
  }

  tools::Exit Run(tools::Output& out) override {
    tools::InputOptions options;
    options.format = tools::Format::kLines;
    options.trim = true;
    tools::RowReader reader(requests_, options);
    Items items(path_);
    const FilterSize size{.capacity = capacity_, .rate = rate_.value_or(0.01)};
    const auto filter =
        redis_ ? IdFilter::Shared(items, size, *redis_) : IdFilter::Local(items, size);

    const demo::Workspace workspace;
    tools::DeferInterrupts();  // which, unlike the workspace, ends a wait for requests
    const Db db = Unwrap(Db::Open(workspace.path()));
    const std::chrono::milliseconds ttl = ttl_.value_or(std::chrono::minutes(10));
    Path plain{nullptr, Unwrap(db.OpenFamily("plain")), ttl, items};
    Path guarded{filter.get(), Unwrap(db.OpenFamily("guarded")), ttl, items};
    while (const std::optional<tools::Row> row = reader.Next()) {
      tools::CheckInterrupt();
      if (row->value.empty()) {
        Read(row->key, plain, guarded);
      } else if (filter->Put(row->key, row->value)) {
        ++writes_;
        for (const Path* path : {&plain, &guarded}) Check(path->cache.Delete(row->key));
      } else {
        ++refused_writes_;
      }
    }
    Check(db.Close());
    Report(plain, guarded, out);
    return refused_writes_ > 0 ? tools::Exit::kError : tools::Exit::kSuccess;
  }

 private:
  void Read(std::string_view id, Path& plain, Path& guarded) {
    const bool exists = plain.Get(id).has_value();
    if (!guarded.Get(id).has_value() && exists) {
      throw tools::Failure("the filter hid the row " + tools::Excerpt(id) +
                           "; did something else write to the table?");
    }
    ++reads_;
    if (!exists) ++absent_;
  }

  void Report(const Path& plain, const Path& guarded, tools::Output& out) const {
    out.Print("{}, {} of them for absent ids; {}\n", tools::Count(reads_, "read"), absent_,
              tools::Count(writes_, "write"));
    out.Print("reached SQLite without the filter: {}\n", plain.queries);
    out.Print("reached SQLite with the filter:    {}\n", guarded.queries);
    if (absent_ > 0) {
      out.Print("the filter stopped {:.2f}% of the reads for absent ids\n",
                100 * static_cast<double>(absent_ - guarded.futile_queries) /
                    static_cast<double>(absent_));
    }
    if (guarded.fell_through + refused_writes_ > 0) {
      out.Print("while the filter was down: {} fell through, {} refused\n",
                tools::Count(guarded.fell_through, "read"), tools::Count(refused_writes_, "write"));
    }
  }

  std::string path_;
  std::string requests_;
  std::optional<std::string> redis_;
  std::optional<double> rate_;
  std::optional<uint64_t> capacity_;
  std::optional<std::chrono::milliseconds> ttl_;
  uint64_t reads_ = 0;
  uint64_t absent_ = 0;
  uint64_t writes_ = 0;
  uint64_t refused_writes_ = 0;
};

}  // namespace
}  // namespace tamis::guard

int main(int argc, char** argv) {
  return tamis::tools::RunProgram("cache_guard", [&](tamis::tools::Output& out) {
    tamis::guard::GuardCommand command;
    return RunCommandLine(command, TAMIS_VERSION, argc, argv, out);
  });
}
