// The subcommands, one to a file. Each throws on an error, and closes its database before it
// reports success.
#pragma once

#include <string>
#include <string_view>

#include "tools/common/output.h"
#include "tools/common/program.h"
#include "tools/target.h"

namespace tamis::tools {

Exit Load(const Target& target, const std::string& file, Output& out);
Exit Put(const Target& target, std::string_view key, std::string_view value);
Exit Get(const Target& target, std::string_view key, Output& out);
Exit Delete(const Target& target, std::string_view key);
Exit Scan(const Target& target, Output& out);
Exit Explain(const Target& target, std::string_view key, Output& out);
Exit Stats(const Target& target, Output& out);
Exit Compact(const Target& target, Output& out);

}  // namespace tamis::tools
