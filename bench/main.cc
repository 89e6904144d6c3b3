#include <iostream>
#include <string>
#include <vector>

#include "bench/command.h"
#include "bench/engines/registry.h"

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  return tamis::bench::RunCommand(arguments, tamis::bench::OpenEngine, std::cout, std::cerr);
}
