#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <string_view>

#include "tamis/db.h"
#include "tests/engine/history_inputs.h"
#include "tests/support/model_cursor.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {

// A random sequence of calls, given to a database and to a std::map for each family. Any
// disagreement fails the test. A new call joins it as a method and a line in the table of actions.
class History {
 public:
  History(uint64_t seed, Scheduling scheduling);

  // Stops at the first failure.
  void Run(int steps);

  TestDb& db() { return db_; }

 private:
  struct ModelFamily {
    Family handle;
    FamilyOptions options;
    Rows rows;
    std::list<ModelCursor> cursors;
  };
  struct ModelSnapshot {
    Snapshot handle;
    std::map<std::string, Rows> families;  // a family that is missing here is empty
  };
  // A family as one read should see it.
  struct Reading {
    ModelFamily& family;
    ReadOptions options;
    const Rows& rows;
  };
  struct Action {
    std::string_view name;
    uint64_t weight;
    void (History::*run)();
  };

  const Action& NextAction();
  ModelFamily& NextFamily();
  Reading NextReading();
  WriteOptions NextWriteOptions();

  void Put();
  void Delete();
  void DeleteMany();
  void WriteAcrossFamilies();
  void OpenFamily();
  void DropFamily();

  void Lookup();
  void LookUpMany();
  void Explain();
  void ScanRange();
  void TakeSnapshot();
  void ReleaseSnapshot();
  void NewCursor();
  void MoveCursor();

  void Flush();
  void Compact();
  void WaitForIdle();
  void RunBackgroundWork();
  void CloseAndReopen();
  void CrashAndReopen();

  void ChooseOptionsForReopen();
  void AttachToReopened();
  void CheckEverything();

  Random random_;
  HistoryInputs inputs_;
  const Scheduling scheduling_;
  // How rarely the background gets a turn. A starved one piles up memstores and runs.
  const uint64_t background_odds_;
  TestDb db_;
  std::map<std::string, ModelFamily> families_;
  std::list<ModelSnapshot> snapshots_;
};

}  // namespace tamis::test
