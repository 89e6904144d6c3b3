// Runs each C++ block of the manual as the body of a function that gets an empty database, `db`,
// in an empty working folder.
#include <gtest/gtest.h>

#include <cassert>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "tamis/bloom_filter.h"
#include "tamis/db.h"
#include "tamis/key.h"
#include "tamis/repair.h"
#include "tests/support/assertions.h"
#include "tests/support/temp_dir.h"

namespace {

using namespace std::chrono_literals;

void RunExample(tamis::Status (*example)(tamis::Db&)) {
  const tamis::test::TempDir folder;
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  {
    tamis::Db db = tamis::test::Must(tamis::Db::Open("db"));
    EXPECT_OK(example(db));
  }
  std::filesystem::current_path(before);
}

#define TAMIS_EXAMPLE(name)                      \
  tamis::Status name(tamis::Db& db);             \
  TEST(ExamplesTest, name) { RunExample(name); } \
  tamis::Status name([[maybe_unused]] tamis::Db& db)

#include "examples.inc"

}  // namespace
