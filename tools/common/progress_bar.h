#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "tamis/progress.h"

namespace tamis::tools {

// One line on standard error, if that is a terminal, which the destructor erases.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // A total of zero is unknown: then the count so far is shown, in `unit`s.
  void Show(std::string_view stage, const Progress& progress, std::string_view unit = "row");
  // For a loop over about `total` rows. It draws only now and then, and never for a short loop.
  void ShowRow(std::string_view stage, uint64_t row, uint64_t total = 0) {
    if (row % 65536 == 0) Show(stage, {row, total});
  }
  // Shows a call of the library. It must not outlive the bar.
  ProgressCallback Callback(std::string stage);

 private:
  bool terminal_;
  std::string stage_;  // empty until something is drawn
  std::chrono::steady_clock::time_point drawn_at_;
};

}  // namespace tamis::tools
