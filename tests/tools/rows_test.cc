// What a dump promises: each row is either refused, or read back as it was.
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/files.h"
#include "tests/support/random.h"
#include "tests/support/temp_dir.h"
#include "tools/common/program.h"
#include "tools/rows/row_reader.h"
#include "tools/rows/row_writer.h"

namespace tamis::tools {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

// Made of what means something to one format or another.
std::string AwkwardText(test::Random& random) {
  std::string text;
  for (uint64_t pieces = random.Below(4); pieces > 0; --pieces) {
    text += random.OneOf<std::string_view>({"a",
                                            "\xc3\xa9",
                                            " ",
                                            "\t",
                                            "\r",
                                            "\n",
                                            ",",
                                            ";",
                                            "|",
                                            "\"",
                                            "\\",
                                            "{",
                                            "\xff",
                                            "==>",
                                            " : ",
                                            "0x",
                                            "0x61",
                                            "key",
                                            kByteOrderMark,
                                            kExcelDelimiterLine,
                                            kLdbSeparator,
                                            kLdbCountLine,
                                            kFailedDumpLine});
  }
  return text;
}

class DumpTest : public testing::TestWithParam<std::tuple<Format, bool>> {
 protected:
  static Format format() { return std::get<0>(GetParam()); }
  static bool hex() { return std::get<1>(GetParam()); }

  // Whether the row has one of the things that docs/cli.md says the format cannot carry.
  static bool MayBeRefused(const std::string& key, const std::string& value) {
    if (hex() || format() == Format::kJsonLines) return false;
    const std::string both = key + value;
    if (both.find('\0') != std::string::npos || !IsUtf8(both)) return true;
    if (format() == Format::kCsv || format() == Format::kTsv) return false;
    if (both.find_first_of("\r\n") != std::string::npos || key.starts_with(kByteOrderMark))
      return true;
    if (format() == Format::kLines)
      return key.find('\t') != std::string::npos || Trim(both).empty();
    return key.find(" ==>") != std::string::npos ||
           (key.starts_with("0x") && value.starts_with("0x"));
  }

  // Returns the rows that were not refused.
  Pairs Dump(const Pairs& rows) const {
    testing::internal::CaptureStdout();
    Output out;
    RowWriter writer(format(), {.hex = hex()}, out);
    Pairs written;
    for (const auto& [key, value] : rows) {
      try {
        writer.Write({.key = key, .value = value});
      } catch (const Failure& refusal) {
        EXPECT_TRUE(MayBeRefused(key, value)) << refusal.what();
        continue;
      }
      written.emplace_back(key, value);
    }
    writer.Finish();
    test::WriteFile(path_, testing::internal::GetCapturedStdout());
    return written;
  }

  Pairs Load() const {
    InputOptions options;
    options.format = format();
    options.hex = hex();
    options.no_warnings = true;
    RowReader reader(path_, options);
    Pairs rows;
    while (const std::optional<Row> row = reader.Next()) rows.emplace_back(row->key, row->value);
    return rows;
  }

  test::TempDir folder_;
  std::string path_ = folder_.path() / "dump";
};

// The files are short, because the first line is read with the most suspicion.
TEST_P(DumpTest, LoadsBack) {
  constexpr size_t kFiles = 3000;
  test::Random random(1);
  for (size_t file = 0; file < kFiles; ++file) {
    Pairs rows(2);
    for (auto& row : rows) row = {AwkwardText(random), AwkwardText(random)};
    const Pairs written = Dump(rows);
    SCOPED_TRACE(Escape(test::ReadFile(path_)));
    ASSERT_EQ(Load(), written);
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, DumpTest,
                         testing::Combine(testing::Values(Format::kLines, Format::kTsv,
                                                          Format::kCsv, Format::kJsonLines,
                                                          Format::kLdb),
                                          testing::Bool()),
                         [](const auto& instance) {
                           return std::string(NameOf(std::get<0>(instance.param), kFormatNames)) +
                                  (std::get<1>(instance.param) ? "_hex" : "");
                         });

}  // namespace
}  // namespace tamis::tools
