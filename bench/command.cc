#include "bench/command.h"

#include <exception>
#include <optional>

#include "bench/engines/registry.h"
#include "bench/errors.h"
#include "bench/flags.h"

namespace tamis::bench {

int RunCommand(std::span<const std::string> arguments, const EngineOpener& open, std::ostream& out,
               std::ostream& err) {
  try {
    if (const std::optional<Settings> settings = ParseFlags(arguments, out)) {
      CheckEngine(*settings);
      RunBenchmarks(*settings, open, out);
    }
    return 0;
  } catch (const WrongAnswer& wrong) {
    err << "db_bench: wrong answer in " << wrong.what() << '\n';
    return 1;
  } catch (const std::exception& error) {
    err << "db_bench: " << error.what() << '\n';
    return 2;
  }
}

}  // namespace tamis::bench
