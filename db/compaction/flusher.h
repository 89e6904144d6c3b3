#pragma once

#include "db/context.h"
#include "db/log/log_set.h"
#include "db/version/catalog.h"
#include "db/write/writer.h"
#include "tamis/status.h"

namespace tamis::internal {

// Writes sealed memstores to tables, oldest first, and lets go of the logs that held them.
class Flusher {
 public:
  Flusher(Context& context, Catalog& catalog, LogSet& logs, Writer& writer)
      : context_(context), catalog_(catalog), logs_(logs), writer_(writer) {}

  // The body of Context::flush.
  Status Step();

  // Seals the family's memstore and waits until it is flushed. Any thread may call.
  Status Flush(FamilyState& family);

 private:
  Status FlushOldest(FamilyState& family);
  Status ReplaceFailedLogs();
  Status WriteSealedMemstores(FamilyUpdate& update, Edit& edit);
  void NoteFlush(const FamilyUpdate& update);
  Sequence UnneededThrough(const Memstore& leaving) const;

  Context& context_;
  Catalog& catalog_;
  LogSet& logs_;
  Writer& writer_;
};

}  // namespace tamis::internal
