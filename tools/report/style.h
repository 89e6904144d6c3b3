#pragma once

#include <string_view>

namespace tamis::tools {

// It goes into the page as text, so it has no quotes, ampersands or angle brackets.
inline constexpr std::string_view kStyleSheet = R"css(
:root {
  color-scheme: light dark;
  --page: #f4f5f7; --card: #fff; --ink: #1c2330; --quiet: #626d7e; --line: #e1e5eb; --lane: #f1f3f6;
  --ribbon: #b5cdf5; --bloom: #b0e2dc; --mixed: #d2c8f2; --none: #d5d9e0;
  --spared: #2563c9; --wasted: #b45f06; --found: #15803d; --gone: #c0263a;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151b; --card: #1b2029; --ink: #e4e8ef; --quiet: #98a3b4; --line: #2e3644;
    --lane: #232935; --ribbon: #2f4f85; --bloom: #1f5c57; --mixed: #4d4083; --none: #454d5b;
    --spared: #7fb0ff; --wasted: #f2b04c; --found: #5fd38a; --gone: #ff8593;
  }
}
body {
  max-width: 1088px; margin: 0 auto; padding: 20px 24px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere;
}
h1 { margin: 0; font-size: 22px; }
h2 { margin: 0 0 12px; font-size: 17px; }
h3, summary { margin: 18px 0 6px; font-size: 14px; font-weight: bold; }
summary { cursor: pointer; }
p { margin: 4px 0; }
section {
  margin-top: 14px; padding: 18px 23px; border: 1px solid var(--line); border-radius: 10px;
  background: var(--card);
}
.quiet { color: var(--quiet); fill: var(--quiet); font-size: 12px; font-weight: normal; }
code, .code, td { font-family: ui-monospace, monospace; }
code, .code, td, bdi { white-space: pre; unicode-bidi: isolate; }
.tiles { display: flex; flex-wrap: wrap; gap: 10px; margin-bottom: 14px; }
.tile { flex: 1 1 170px; padding: 8px 14px; border-radius: 8px; background: var(--lane); }
.tile b { display: block; font-size: 20px; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: 12px; }
th { color: var(--quiet); font-weight: normal; white-space: nowrap; }
th, td { padding: 3px 20px 3px 0; border-bottom: 1px solid var(--line); text-align: left; }
.number { text-align: right; }
.filters { width: 100%; }
.meter { width: 26%; }
.bar { height: 6px; min-width: 1px; margin: 2px 0; border-radius: 3px; background: var(--spared); }
.bar.predicted, .swatch.predicted { background: var(--none); }
.bar.measured, .swatch.measured { background: var(--wasted); }
.swatch { display: inline-block; width: 10px; height: 10px; margin: 0 5px 0 12px; border-radius: 3px; }
.ribbon { --fill: var(--ribbon); } .bloom { --fill: var(--bloom); }
.mixed { --fill: var(--mixed); } .none { --fill: var(--none); }
.swatch { background: var(--fill); }
svg { display: block; width: 100%; fill: var(--ink); font-size: 13px; }
text { dominant-baseline: central; }
svg .code { font-size: 11px; }
.end { text-anchor: end; }
.lane { fill: var(--lane); }
.lane-name { font-weight: bold; }
.file rect { fill: var(--fill); }
.file:hover rect { stroke: var(--ink); }
.tick { stroke: var(--quiet); }
.key { font-weight: bold; text-anchor: middle; }
.way { stroke: var(--ink); stroke-width: 2; }
.mark circle { stroke: var(--card); stroke-width: 2; }
.passed { fill: var(--quiet); } .spared { fill: var(--spared); } .wasted { fill: var(--wasted); }
.found { fill: var(--found); font-weight: bold; } .gone { fill: var(--gone); font-weight: bold; }
.treemap { position: relative; aspect-ratio: 4; font-size: 12px; }
.plot {
  position: absolute; overflow: hidden; box-shadow: inset 0 0 0 1px var(--card);
  background: hsl(var(--hue) 60% 55% / 0.4); white-space: pre;
}
.plot b, .plot span { display: block; margin: 2px 6px 0; unicode-bidi: isolate; }
.c0 { --hue: 215; } .c1 { --hue: 170; } .c2 { --hue: 35; } .c3 { --hue: 265; } .c4 { --hue: 110; }
.c5 { --hue: 345; } .c6 { background: var(--none); }
.verdict { margin-top: 10px; font-weight: bold; }
)css";

}  // namespace tamis::tools
