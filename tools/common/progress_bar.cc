#include "tools/common/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <utility>

#include <fmt/format.h>

#include "tools/common/text.h"

namespace tamis::tools {
namespace {

constexpr uint64_t kBarWidth = 25;
constexpr auto kRedrawInterval = std::chrono::milliseconds(100);

// Spaces erase the line before it, which works on a terminal that knows no escape sequences.
void DrawLine(std::string_view text) {
  std::fputs(fmt::format("\r{:<48}\r", text).c_str(), stderr);
}

}  // namespace

ProgressBar::ProgressBar() : terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (!stage_.empty()) DrawLine("");
}

void ProgressBar::Show(std::string_view stage, const Progress& progress, std::string_view unit) {
  if (!terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (stage == stage_ && progress.done != progress.total && now - drawn_at_ < kRedrawInterval)
    return;
  stage_ = stage;
  drawn_at_ = now;
  if (progress.total == 0) {
    DrawLine(fmt::format("{} {}", stage, Count(progress.done, unit)));
    return;
  }
  const uint64_t percent = 100 * std::min(progress.done, progress.total) / progress.total;
  DrawLine(fmt::format("{} [{:<{}}] {:>3}%", stage, std::string(percent * kBarWidth / 100, '#'),
                       kBarWidth, percent));
}

ProgressCallback ProgressBar::Callback(std::string stage) {
  return [this, stage = std::move(stage)](const Progress& progress) { Show(stage, progress); };
}

}  // namespace tamis::tools
