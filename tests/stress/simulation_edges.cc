// The actions in which the disk or the folder changes beneath the writer.

#include <chrono>
#include <string>
#include <tuple>

#include "tests/stress/simulation.h"
#include "tests/support/assertions.h"

namespace tamis::test {

// Whatever the database holds, and with not a byte free, it can be reopened and a family cleared.
void Simulation::EmptyAFullDisk() {
  if (settings_.script) return;
  FreeDisk();
  calm_ = true;
  WaitForIdle();
  for (uint64_t left = random_.Below(30); left > 0; --left) Put();
  disk_->set_capacity(disk_->used());
  for (uint64_t left = random_.Below(3); left > 0; --left) Put();
  if (random_.OneIn(2)) {
    EndWriter();
    Require(TryToOpen(), "a database does not open on a full disk");
  }

  const std::string name = NextFamilyName();
  const Family family = FamilyNamed(name);
  Require(Write({{name, KeyRange()}}, /*synced=*/false, [&] { return family.Clear(); }),
          "a family cannot be cleared on a full disk");
  calm_ = false;
}

// As a restore does: the folder is moved aside, and another database takes its path. Afterwards the
// history goes on in the first one.
void Simulation::ReplaceTheFolder() {
  const std::filesystem::path aside = world_.path.native() + "-aside";
  const std::filesystem::path spent = world_.path.native() + "-" + std::to_string(step_);
  FreeDisk();
  SimulatedFileSystem operator_files(disk_);
  Must(operator_files.RenameFile(world_.path, aside));
  {
    Process successor(world_, disk_);
    Must(successor.Open(world_.path, {}));
    Must(successor.db().Put("successor", ""));
    Must(successor.db().Flush());
    const FolderImage before = ImageOf(*disk_, world_.path);

    writer_->files().Intercept(nullptr);
    if (random_.OneIn(2)) std::ignore = writer_->db().Compact();
    if (random_.OneIn(2)) {
      writer_->executor().Sleep(std::chrono::seconds(6));
      Require(IsError(writer_->db().Put("lost", ""), StatusCode::kIoError, {"replaced"}));
    }
    Require(!writer_->db().Close().ok(), "a close does not notice that its folder is gone");
    Require(ImageOf(*disk_, world_.path) == before, "the files of another database were changed");
  }
  Must(operator_files.RenameFile(world_.path, spent));
  Must(operator_files.RenameFile(aside, world_.path));
  Must(operator_files.SyncDirectory(world_.path.parent_path()));
  for (const std::string& name : Must(operator_files.ListDirectory(spent)))
    Must(operator_files.RemoveFile(spent / name));
  Must(operator_files.SyncDirectory(spent));
  EndWriter();
  StartWriter();
}

// After a close that met no trouble.
void Simulation::CheckLogsAreSmall() const {
  Require(writer_->db().GetStatistics()[Metric::kLogFileBytes] <= (65 << 10),
          "a close has left large logs");
}

}  // namespace tamis::test
