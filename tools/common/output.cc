#include "tools/common/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace tamis::tools {
namespace {

// Whether `bytes` begins with U+0080 to U+009F, which terminals obey as they do ESC.
bool StartsWithC1Control(std::string_view bytes) {
  return bytes >= "\xc2\x80" && bytes < "\xc2\xa0";
}

}  // namespace

std::string Escape(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto byte = static_cast<unsigned char>(bytes[i]);
    if (byte == '\t') {
      text += "\\t";
    } else if (byte == '\n') {
      text += "\\n";
    } else if (byte == '\r') {
      text += "\\r";
    } else if (byte == '\\') {
      text += "\\\\";
    } else if (byte < 0x20 || byte == 0x7f) {
      text += fmt::format("\\x{:02x}", byte);
    } else if (StartsWithC1Control(bytes.substr(i))) {
      text += fmt::format("\\xc2\\x{:02x}", static_cast<unsigned char>(bytes[++i]));
    } else {
      text += bytes[i];
    }
  }
  return text;
}

std::string Count(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Output::Output() : terminal_(isatty(STDOUT_FILENO) != 0) {
  // Were it closed, a file of the database would get its descriptor, and the output with it.
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0) OnWriteError();
}

void Output::Write(std::string_view text) {
  if (reader_left_ || text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) OnWriteError();
}

void Output::WriteData(std::string_view bytes) {
  if (terminal_) {
    Write(Escape(bytes));
  } else {
    Write(bytes);
  }
}

void Output::Flush() {
  if (!reader_left_ && std::fflush(stdout) != 0) OnWriteError();
}

void Output::OnWriteError() {
  if (errno != EPIPE) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
  reader_left_ = true;
}

}  // namespace tamis::tools
