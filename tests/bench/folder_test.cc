#include "bench/folder.h"

#include <gmock/gmock.h>

#include <fstream>
#include <set>

#include "tests/bench/bench_fixture.h"

namespace tamis::bench {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Folder : public BenchFixture {
 protected:
  void Create(const std::string& name) {
    fs::create_directories((db() / name).parent_path());
    std::ofstream(db() / name) << "precious";
  }

  void ExpectUntouched(const std::string& flags, const std::string& cause) {
    const std::set<fs::path> before = List();
    const Outcome outcome = Bench(flags);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(List(), before);
  }

 private:
  std::set<fs::path> List() const {
    return {fs::recursive_directory_iterator(db()), fs::recursive_directory_iterator()};
  }
};

TEST_F(Folder, AnyEnginesDatabaseIsEmptied) {
  for (const std::string& engine : BuiltEngines()) {
    Succeed("--benchmarks=fillseq,flush --engine=" + engine);
    Succeed("--benchmarks=overwrite --use_existing_db=1 --engine=" + engine);
    EXPECT_THAT(Succeed("--benchmarks=readrandom"), HasSubstr("(0 of 1000 found)")) << engine;
  }
}

TEST_F(Folder, OneWithOtherFilesIsRefusedWhole) {
  Succeed("--benchmarks=fillseq,flush");
  for (const std::string name : {"notes.txt", "server.log", "000001.sst.bak", "MANIFEST.in"}) {
    Create(name);
    ExpectUntouched("--benchmarks=fillseq", name + " is not part of a database");
    fs::remove(db() / name);
  }
  Create("999999.sst/inner");
  ExpectUntouched("--benchmarks=fillseq", "999999.sst is not part of a database");
}

TEST_F(Folder, ADatabasesNamesAreNotEnoughWithoutItsLock) {
  Create("20240131.log");
  ExpectUntouched("--benchmarks=fillseq", "20240131.log is not part of a database");
}

TEST_F(Folder, AnExistingDatabaseNeedsTheFlagsThatWroteIt) {
  Succeed("--benchmarks=fillseq");
  for (const std::string flag :
       {"--num=999", "--key_size=8", "--value_size=9", "--compression_ratio=1"}) {
    ExpectUntouched("--use_existing_db=1 " + flag, "was written with --engine=tamis --num=1000");
  }
}

TEST_F(Folder, AnExistingDatabaseNeedsItsModel) {
  Succeed("--benchmarks=fillseq");
  fs::resize_file(ModelFile(db()), file_size(ModelFile(db())) - 1);
  ExpectUntouched("--use_existing_db=1", "is cut short");
  fs::remove(ModelFile(db()));
  ExpectUntouched("--use_existing_db=1", "a finished run of db_bench");
}

}  // namespace
}  // namespace tamis::bench
