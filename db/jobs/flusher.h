#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <stop_token>

#include "db/commit/writer.h"
#include "db/engine/context.h"
#include "db/log/log_set.h"
#include "db/tree/catalog.h"
#include "tamis/status.h"

namespace tamis::internal {

// Writes sealed memstores to tables, oldest first, and lets go of the logs that held them.
class Flusher {
 public:
  Flusher(Context& context, Catalog& catalog, LogSet& logs, Writer& writer)
      : context_(context), catalog_(catalog), logs_(logs), writer_(writer) {}

  // The body of Context::flush.
  Status Step();

  // While that task cannot run: does its steps on this thread until none is left or one fails.
  Status RunSteps();
  // Flushes every memstore and swaps all logs for an empty one, in one commit. Nothing may be
  // written meanwhile, as is so after a failed sync of the log and during a close.
  Status ReplaceLogs();

  // Seals the family's memstore and waits until it is flushed. Any thread may call.
  Status Flush(FamilyState& family, const std::stop_token& stop);

 private:
  using Memstores = std::span<const std::shared_ptr<const Memstore>>;

  std::shared_ptr<FamilyState> NextToFlush() const;
  Result<bool> DoStep();
  Status FlushOldest(FamilyState& family, size_t count);
  Result<bool> ReleaseIdleLogs();
  Status Write(Memstores memstores, const Runs& runs, FamilyUpdate& update, Edit& edit);
  void NoteFlush(const FamilyUpdate& update, std::chrono::steady_clock::time_point start);
  Sequence UnneededThrough(Memstores leaving) const;

  Context& context_;
  Catalog& catalog_;
  LogSet& logs_;
  Writer& writer_;
};

}  // namespace tamis::internal
