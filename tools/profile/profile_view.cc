#include "tools/profile/profile_view.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "tools/common/grid.h"

namespace tamis::tools {
namespace {

constexpr size_t kChildrenPrinted = 10;
constexpr std::array<std::string_view, kTtlBounds.size() + 1> kTtlNames = {
    "up to 1m", "up to 1h", "up to 1d", "up to 7d", "up to 30d", "up to 365d", "longer"};

std::string PercentOf(uint64_t part, uint64_t whole) {
  return fmt::format("{:.1f}%",
                     whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole));
}

uint64_t LeastOfBucket(size_t bucket) { return (uint64_t{1} << bucket) / 2; }
uint64_t MostOfBucket(size_t bucket) { return (uint64_t{1} << bucket) - 1; }

void AddPrefixRows(const Prefix& prefix, const Tally& total, const std::string& indent,
                   const Notation& notation, Grid& grid) {
  const auto add = [&](const Tally& tally, const std::string& name) {
    grid.Add({DescribeSize(tally.bytes), PercentOf(tally.bytes, total.bytes),
              std::to_string(tally.keys), PercentOf(tally.keys, total.keys),
              tally.expiring > 0 ? std::to_string(tally.expiring) : "-", indent + name});
  };
  Tally rest = prefix.tally;
  for (size_t i = 0; i < std::min(prefix.children.size(), kChildrenPrinted); ++i) {
    const Prefix& child = prefix.children[i];
    add(child.tally, notation.Show(child.text));
    AddPrefixRows(child, total, indent + "  ", notation, grid);
    rest = rest - child.tally;
  }
  if (!prefix.children.empty() && rest.keys > 0) add(rest, "(the rest)");
}

void AddCountRow(std::string name, uint64_t count, uint64_t total, Grid& grid) {
  constexpr uint64_t kLongestBar = 30;
  if (count == 0) return;
  grid.Add({std::move(name), std::to_string(count), PercentOf(count, total),
            std::string(count * kLongestBar / total, '#')});
}

Grid CountGrid(std::string title) {
  return Grid({{std::move(title)}, {"keys"}, {"share"}, Grid::Left("")});
}

Grid SizeGrid(std::string title, const SizeCounts& counts, uint64_t total) {
  Grid grid = CountGrid(std::move(title));
  for (size_t bucket = 0; bucket < counts.size(); ++bucket) {
    AddCountRow(bucket < 2 ? std::to_string(bucket)
                           : fmt::format("{} to {}", LeastOfBucket(bucket), MostOfBucket(bucket)),
                counts[bucket], total, grid);
  }
  return grid;
}

Grid LargestGrid(std::string title, const std::vector<LargeRow>& rows, const Notation& notation) {
  Grid grid({{std::move(title)}, Grid::Left("key")});
  for (const LargeRow& row : rows)
    grid.Add({DescribeSize(row.size), notation.ShowBriefly(row.key)});
  return grid;
}

Json PrefixesToJson(const std::vector<Prefix>& prefixes, const Notation& notation) {
  Json list = Json::Array();
  for (const Prefix& prefix : prefixes) {
    Json json = Json::Object();
    notation.Set(json, "prefix", prefix.text);
    json.Set("keys", prefix.tally.keys);
    json.Set("bytes", prefix.tally.bytes);
    json.Set("expiring_keys", prefix.tally.expiring);
    json.Set("prefixes", PrefixesToJson(prefix.children, notation));
    list.Append(std::move(json));
  }
  return list;
}

Json SizesToJson(const SizeCounts& counts) {
  Json list = Json::Array();
  for (size_t bucket = 0; bucket < counts.size(); ++bucket) {
    if (counts[bucket] == 0) continue;
    list.Append(Json::Object({{"least", LeastOfBucket(bucket)},
                              {"most", MostOfBucket(bucket)},
                              {"keys", counts[bucket]}}));
  }
  return list;
}

Json LargestToJson(const std::vector<LargeRow>& rows, const Notation& notation) {
  Json list = Json::Array();
  for (const LargeRow& row : rows) {
    Json json = Json::Object();
    notation.Set(json, "key", row.key);
    json.Set("bytes", row.size);
    list.Append(std::move(json));
  }
  return list;
}

}  // namespace

void Prune(Prefix& prefix, uint64_t depth) {
  if (depth == 0) prefix.children.clear();
  for (Prefix& child : prefix.children) Prune(child, depth - 1);
}

void PrintProfile(const Profile& profile, const Notation& notation, Output& out) {
  const Tally& total = profile.root.tally;
  out.Print("family {}: {}{}, {} in keys and {} in values\n", Escape(profile.family),
            profile.sampled ? "about " : "", Count(total.keys, "key"),
            DescribeSize(profile.key_bytes), DescribeSize(total.bytes - profile.key_bytes));
  if (profile.sampled)
    out.Print("  all figures are estimates from a sample of {}\n", Count(profile.keys_read, "key"));
  out.Print(
      "  also stored: {} deleted or expired, and at least {} overwritten or under a range delete\n",
      Count(profile.deleted, "key"), Count(profile.overwritten, "row"));

  Grid prefixes({{"bytes"}, {"share"}, {"keys"}, {"share"}, {"expiring"}, Grid::Left("prefix")});
  AddPrefixRows(profile.root, total, "", notation, prefixes);
  Grid ttls = CountGrid("time to live");
  for (size_t i = 0; i < kTtlNames.size(); ++i)
    AddCountRow(std::string(kTtlNames[i]), profile.ttls[i], total.keys, ttls);
  if (total.expiring > 0) AddCountRow("for ever", total.keys - total.expiring, total.keys, ttls);
  for (const Grid& grid : {prefixes, SizeGrid("key bytes", profile.key_sizes, total.keys),
                           SizeGrid("value bytes", profile.value_sizes, total.keys), ttls,
                           LargestGrid("largest keys", profile.largest_keys, notation),
                           LargestGrid("largest values", profile.largest_values, notation)}) {
    if (!grid.rows().empty()) out.Write("\n");
    grid.Print(out, "  ");
  }
}

Json ProfileToJson(const Profile& profile, const Notation& notation) {
  const Tally& total = profile.root.tally;
  Json ttls = Json::Array();
  for (size_t i = 0; i < profile.ttls.size(); ++i) {
    if (profile.ttls[i] == 0) continue;
    ttls.Append(
        Json::Object({{"most_ms", i < kTtlBounds.size() ? Json(kTtlBounds[i].count()) : Json()},
                      {"keys", profile.ttls[i]}}));
  }
  Json json = Json::Object();
  Notation().Set(json, "family", profile.family);
  json.Set("sampled", profile.sampled);
  json.Set("keys_read", profile.keys_read);
  json.Set("keys", total.keys);
  json.Set("key_bytes", profile.key_bytes);
  json.Set("value_bytes", total.bytes - profile.key_bytes);
  json.Set("expiring_keys", total.expiring);
  json.Set("deleted_keys", profile.deleted);
  json.Set("overwritten_rows", profile.overwritten);
  json.Set("prefixes", PrefixesToJson(profile.root.children, notation));
  json.Set("key_sizes", SizesToJson(profile.key_sizes));
  json.Set("value_sizes", SizesToJson(profile.value_sizes));
  json.Set("ttls", std::move(ttls));
  json.Set("largest_keys", LargestToJson(profile.largest_keys, notation));
  json.Set("largest_values", LargestToJson(profile.largest_values, notation));
  return json;
}

}  // namespace tamis::tools
