// The subcommands of `tamis filter`.
#pragma once

#include <memory>

#include "tools/syntax/command.h"

namespace tamis::tools {

std::unique_ptr<Command> NewFilterAdd();
std::unique_ptr<Command> NewFilterBuild();
std::unique_ptr<Command> NewFilterCheck();
std::unique_ptr<Command> NewFilterInfo();
std::unique_ptr<Command> NewFilterMerge();
std::unique_ptr<Command> NewFilterPull();
std::unique_ptr<Command> NewFilterPush();

}  // namespace tamis::tools
