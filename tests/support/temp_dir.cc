#include "tests/support/temp_dir.h"

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <system_error>

namespace tamis::test {
namespace {

// Containers often have a /dev/shm of 64 MiB, which the tests of the size limits would fill.
constexpr uintmax_t kRoomNeeded = uintmax_t{4} << 30;

std::filesystem::path Parent() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment
  if (const char* asked = std::getenv("TAMIS_TEST_DIR")) return asked;
  std::filesystem::path memory = "/dev/shm";
  if (access(memory.c_str(), W_OK) == 0 && std::filesystem::space(memory).available > kRoomNeeded) {
    return memory;
  }
  return std::filesystem::temp_directory_path();
}

}  // namespace

TempDir::TempDir() {
  std::string pattern = Parent() / "tamis-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), pattern);
  }
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tamis::test
