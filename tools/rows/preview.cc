#include "tools/rows/preview.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "tools/common/grid.h"
#include "tools/common/notation.h"
#include "tools/common/progress_bar.h"
#include "tools/rows/row_reader.h"

namespace tamis::tools {

Exit PreviewRows(const std::string& path, const InputOptions& options, bool json, Output& out) {
  constexpr uint64_t kShown = 10;
  const Notation notation{.hex = options.hex};
  // The quotes show spaces at the ends.
  const auto cell = [&notation](std::string_view bytes) {
    return notation.hex ? notation.ShowBriefly(bytes) : '"' + notation.ShowBriefly(bytes) + '"';
  };
  RowReader reader(path, options);
  Grid grid({{"line"}, Grid::Left("key"), Grid::Left(options.keys_only ? "" : "value")});
  Json first = Json::Array();
  uint64_t rows = 0;
  try {
    ProgressBar bar;
    while (const std::optional<Row> row = reader.Next()) {
      bar.ShowRow("read", ++rows);
      if (rows > kShown) continue;
      grid.Add(
          {std::to_string(row->line), cell(row->key), options.keys_only ? "" : cell(row->value)});
      if (!json) continue;
      Json entry = Json::Object({{"line", row->line}});
      notation.Set(entry, "key", row->key);
      if (!options.keys_only) notation.Set(entry, "value", row->value);
      first.Append(std::move(entry));
    }
  } catch (const Failure&) {
    if (!json) grid.Print(out);
    throw;
  }
  const std::string_view format = NameOf(reader.format(), kFormatNames);
  if (json) {
    out.WriteJson(Json::Object(
        {{"format", format}, {"rows", rows}, {"skipped", reader.skipped()}, {"first", first}}));
  } else {
    grid.Print(out);
    out.Print("read {} as {}, and changed nothing\n", Count(rows, "row"), format);
  }
  return Exit::kSuccess;
}

}  // namespace tamis::tools
