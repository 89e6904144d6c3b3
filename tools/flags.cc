#include "tools/flags.h"

#include <algorithm>

#include "tools/option_names.h"

namespace tamis::tools {

void AddDatabase(Syntax& syntax, Target& target) {
  syntax.Argument("DB", target.path, "The folder of the database").IsPath();
}

void AddTarget(Syntax& syntax, Target& target) {
  AddDatabase(syntax, target);
  syntax.Text("--family", "NAME", target.family, "The column family");
}

void AddMemoryFlag(Syntax& syntax, Target& target) {
  syntax.Size("--memory", target.memory_budget, "The memory budget, in place of 256MiB");
}

void AddOptionFlags(Syntax& syntax, OptionChanges& changes) {
  syntax.Choice("--filter", changes.filter, kFilterNames, "The filter of new files");
  syntax.Number("--bits-per-key", changes.bits_per_key, "Filter memory for each key");
  syntax.Size("--prefix-length", changes.prefix_length,
              "Also filter on this many leading bytes; 0 for none");
  syntax.Size("--block-size", changes.block_size,
              "The size of a data block, such as 4096 or 64KiB");
  syntax.Size("--file-size", changes.file_size, "The size at which a table ends");
  syntax.Size("--memstore-size", changes.memstore_size, "The size at which a memstore is flushed");
  syntax.Choice("--compression", changes.compression, kCompressionNames, "The codec of data pages");
  syntax.Choice("--auto-compaction", changes.auto_compaction, kSwitchNames,
                "Merge runs in the background");
  syntax.details +=
      "\nThe flags from --filter on are stored with the family. Options that are not\n"
      "named stay as they are.";
}

void AddHexFlag(Syntax& syntax, Notation& notation) {
  syntax.Switch("--hex", notation.hex, "Keys and values are in hex, given and printed");
}

void AddJsonFlag(Syntax& syntax, bool& json) {
  syntax.Switch("--json", json, "Print JSON, an object a line");
}

void AddInput(Syntax& syntax, std::string& file, InputOptions& options) {
  syntax.Argument("FILE", file, "The file to read; - for standard input").IsPath();
  syntax.Choice("--format", options.format, kFormatNames,
                "By default, what the extension says, or else lines");
  syntax.Switch("--hex", options.hex, "Keys and values are in hex");
  syntax.Text("--encoding", "NAME", options.encoding, "The encoding of the file, if not UTF-8");
  syntax.Integer("--skip", options.skip, "Pass over this many lines first");
  syntax.Switch("--header", options.header, "The first row names the columns");
  syntax.Text("--delimiter", "CHAR", options.delimiter,
              "What separates columns, such as ';' or tab");
  syntax.Switch("--trim", options.trim, "Drop spaces and tabs around keys and values");
  syntax.Switch("--lowercase", options.lowercase, "Change A to Z in keys to lower case");
  syntax.Text("--key", "COLUMN", options.key_column,
              "The keys' column: a name, or a number from 1");
}

void AddRangeFlags(Syntax& syntax, RangeFlags& range) {
  syntax.Text("--from", "KEY", range.from, "Only this key and those after it");
  syntax.Text("--to", "KEY", range.to, "Only the keys before this one");
  syntax.Text("--prefix", "KEY", range.prefix, "Only the keys that begin with this");
}

KeyRange RangeFlags::ToRange(const Notation& notation) const {
  const KeyRange prefixed = prefix ? KeyRange::Prefix(notation.Parse(*prefix)) : KeyRange();
  const std::string begin = std::max(prefixed.begin_key(), notation.Parse(from.value_or("")));
  std::optional<std::string> end = prefixed.end_key();
  if (to) {
    const std::string bound = notation.Parse(*to);
    if (!end || bound < *end) end = bound;
  }
  return end ? KeyRange::Between(begin, *end) : KeyRange::From(begin);
}

}  // namespace tamis::tools
