// The entry points of libFuzzer. A folder that is named first is the corpus, and gets the seeds.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <tuple>

#include "tests/fuzz/target.h"
#include "tests/support/files.h"

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  if (*count < 2 || !std::filesystem::is_directory((*arguments)[1])) return 0;
  const std::filesystem::path corpus = (*arguments)[1];
  int number = 0;
  for (const std::string& seed : tamis::fuzz::Seeds())
    tamis::test::WriteFile(corpus / ("seed-" + std::to_string(++number)), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::ignore = tamis::fuzz::Run({reinterpret_cast<const char*>(data), size});
  return 0;
}
