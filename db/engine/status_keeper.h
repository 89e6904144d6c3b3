#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "db/engine/context.h"
#include "db/tree/catalog.h"
#include "tamis/inspect_file.h"

namespace tamis::internal {

// Keeps the status file, through which other processes see the writer's counters. It looks on a
// timer, since a read must not have to wake it, and writes only if something has changed. No write
// waits for it, it syncs nothing, and its failures go no further than the logger.
class StatusKeeper {
 public:
  StatusKeeper(Context& context, const Catalog& catalog, std::function<Status()> health);

  // Writes the first status, in place of the last writer's.
  void Start();

  // Once the executor has stopped: while the families are still there, and when all else is done.
  void BeforeClose() { last_ = Describe(); }
  void AfterClose(const Status& outcome);

 private:
  // With no times, so that an idle database always gives the same.
  WriterStatus Describe() const;
  void Look();
  void Write(WriterStatus status);
  Status Replace(std::string_view bytes) const;

  Context& context_;
  const Catalog& catalog_;
  const std::function<Status()> health_;
  const WallTime opened_at_;

  // Of the opening thread, then of the chores' one, and then of the closing one.
  std::string seen_;  // the last description, encoded
  bool failing_ = false;
  WriterStatus last_;
};

}  // namespace tamis::internal
