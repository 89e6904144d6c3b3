#include "tools/report/html.h"

#include <cstddef>

namespace tamis::tools {

void Html::AddTable(const Grid& grid) {
  if (grid.rows().empty()) return;
  const auto class_of = [&grid](size_t column) {
    return grid.columns()[column].align == Grid::Align::kLeft ? "text" : "number";
  };
  Add("<div class='scroll'><table>\n<tr>");
  for (size_t i = 0; i < grid.columns().size(); ++i)
    Add("<th class='{}'>{}</th>", class_of(i), grid.columns()[i].title);
  for (const auto& row : grid.rows()) {
    Add("</tr>\n<tr>");
    for (size_t i = 0; i < row.size(); ++i) Add("<td class='{}'>{}</td>", class_of(i), row[i]);
  }
  Add("</tr>\n</table></div>\n");
}

std::string Html::QuoteText(std::string_view text) {
  std::string quoted;
  for (const char character : text) {
    if (std::string_view("&<>'\"").find(character) == std::string_view::npos) {
      quoted += character;
    } else {
      quoted += fmt::format("&#{};", static_cast<int>(character));
    }
  }
  return quoted;
}

}  // namespace tamis::tools
