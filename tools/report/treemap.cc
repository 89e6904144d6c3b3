#include "tools/report/treemap.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tamis::tools {
namespace {

constexpr double kMapAspect = 4;  // as the style sheet has it
constexpr size_t kMapColours = 6;

// In percent of the map.
struct Area {
  double left = 0;
  double top = 0;
  double width = 100;
  double height = 100;
};

struct Plot {
  const Prefix* prefix;
  bool rest;  // only the keys of the prefix that are in none of its children
  Tally tally;
  size_t colour;
};

class Treemap {
 public:
  Treemap(const Notation& notation, Html& html) : notation_(notation), html_(html) {}

  void Divide(const Prefix& prefix, std::optional<size_t> colour, const Area& area) {
    std::vector<Plot> plots;
    plots.reserve(prefix.children.size() + 1);
    for (const Prefix& child : prefix.children) {
      plots.push_back({&child, false, child.tally, colour.value_or(plots.size() % kMapColours)});
    }
    if (const Tally rest = prefix.Rest(); rest.bytes > 0) {
      plots.push_back({&prefix, true, rest, colour.value_or(kMapColours)});
    }
    if (!plots.empty()) Place(plots, area);
  }

 private:
  // Cuts the plots into two lots of about equal bytes, across the longer side of the area.
  void Place(std::span<const Plot> plots, const Area& area) {
    if (plots.size() == 1) {
      const Plot& plot = plots.front();
      plot.rest ? Draw(plot, area) : Divide(*plot.prefix, plot.colour, area);
      return;
    }
    uint64_t all = 0;
    for (const Plot& plot : plots) all += plot.tally.bytes;
    size_t count = 1;
    uint64_t bytes = plots.front().tally.bytes;
    while (count + 1 < plots.size() && 2 * bytes + plots[count].tally.bytes <= all)
      bytes += plots[count++].tally.bytes;
    const double share = static_cast<double>(bytes) / static_cast<double>(all);
    Area first = area;
    Area second = area;
    if (area.width * kMapAspect >= area.height) {
      first.width *= share;
      second.left += first.width;
      second.width -= first.width;
    } else {
      first.height *= share;
      second.top += first.height;
      second.height -= first.height;
    }
    Place(plots.first(count), first);
    Place(plots.subspan(count), second);
  }

  void Draw(const Plot& plot, const Area& area) {
    const bool whole = plot.prefix->children.empty();
    std::string name = whole ? "all keys" : "other keys";
    if (!plot.prefix->text.empty())
      name = notation_.Show(plot.prefix->text) + (whole ? "" : " (the rest)");
    html_.Add(
        "<div class='plot c{0}' style='left:{1:.3f}%;top:{2:.3f}%;width:{3:.3f}%;height:{4:.3f}%' "
        "title='{5}\n{6}, {7}'><b>{5}</b><span>{6}, {7}</span></div>\n",
        plot.colour, area.left, area.top, area.width, area.height, name,
        DescribeSize(plot.tally.bytes), Count(plot.tally.keys, "key"));
  }

  const Notation& notation_;
  Html& html_;
};

}  // namespace

void DrawTreemap(const Profile& profile, const Notation& notation, Html& html) {
  if (profile.root.tally.bytes == 0) return;
  html.Add("<h3>Where the bytes are</h3>\n<div class='treemap'>\n");
  Treemap(notation, html).Divide(profile.root, std::nullopt, {});
  html.Add("</div>\n<p class='quiet'>Keys and values by prefix, before compression{}.</p>\n",
           profile.sampled ? ", as estimated from a sample" : "");
}

}  // namespace tamis::tools
