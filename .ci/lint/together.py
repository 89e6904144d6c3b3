"""Runs clang-tidy on many sources at once.

On a single source, most of its time goes into the standard library's headers. A group pays
for those once. Its sources are pasted into one file, not included, because some checks and warnings
look only at the main file.
"""

import bisect
import functools
import pathlib
import re
import sys
from collections.abc import Iterable, Sequence

from programs import Outcome, Programs
from sources import Source, read

# The directive makes readability-duplicate-include forget the includes of the source before.
SEPARATOR = "\n#undef TAMIS_NEXT_SOURCE\n"

# Formatted code begins each declaration of a namespace in the first column.
DECLARATION = re.compile(
    r"^namespace (?P<opens>[\w:]*) ?\{$|^(?P<closes>\}  // namespace)"
    r"|^(?:class|struct|enum class|enum) (?P<type>\w+) (?:final )?[:{]"
    r"|^(?!class |struct |namespace )\w[^(={;\n]*[ &*](?P<name>\w+)(?:[({;]| =)",
    re.MULTILINE,
)


@functools.cache
def declared_names(path: pathlib.Path) -> dict[str, str]:
    """Maps the names that a file seems to declare to their namespaces, such as "tamis::test::"."""
    names = {"main": ""} if "BENCHMARK_MAIN()" in read(path) else {}
    scopes = [""]
    for match in DECLARATION.finditer(read(path)):
        if match["opens"] is not None:
            scopes.append(scopes[-1] + (match["opens"] and match["opens"] + "::"))
        elif match["closes"]:
            scopes = scopes[:-1] or scopes
        else:
            names[match["type"] or match["name"]] = scopes[-1]
    return names


@functools.cache
def clash(one: pathlib.Path, other: pathlib.Path) -> bool:
    ours, theirs = declared_names(one), declared_names(other)
    scopes = ((ours[name], theirs[name]) for name in ours.keys() & theirs.keys())
    return any(a.startswith(b) or b.startswith(a) for a, b in scopes)


def fits(source: Source, group: Sequence[Source]) -> bool:
    present = frozenset().union(*(member.files for member in group))
    if source.options != group[0].options or source.path in present:
        return False
    return not any(
        clash(new, old) for new in source.files - present for old in present - source.files
    )


def plan(sources: Iterable[Source], limit: int) -> list[list[Source]]:
    """Keeps apart the sources whose names seem to clash. A clash that it misses only costs time."""
    groups: list[list[Source]] = []
    for source in sources:
        group = next((g for g in groups if len(g) < limit and fits(source, g)), None)
        if group:
            group.append(source)
        else:
            groups.append([source])
    return groups


def check(programs: Programs, group: Sequence[Source]) -> Outcome:
    if len(group) == 1:
        return programs.tidy(group[0].path, group[0].flags)

    texts = [read(source.path) + SEPARATOR for source in group]
    starts = [0]
    for text in texts:
        starts.append(starts[-1] + text.count("\n"))
    pasted = programs.write("".join(texts), ".cc")
    extra = dict.fromkeys(flag for source in group for flag in (*source.defines, *source.search))
    # One source's variable may shadow another's. alone.py gives that warning where it is true.
    outcome = programs.tidy(pasted, [*group[0].options, *extra, "-Wno-shadow", "-ferror-limit=0"])

    def original_place(match: re.Match[str]) -> str:
        index = bisect.bisect_left(starts, int(match[1])) - 1
        return f"{group[index].path}:{int(match[1]) - starts[index]}"

    output = re.sub(re.escape(str(pasted)) + r":(\d+)", original_place, outcome.output)
    errors = [line for line in output.splitlines() if line.endswith("[clang-diagnostic-error]")]
    if not errors:
        return Outcome(outcome.passed, output)

    # The error may come from the pasting, and hides findings, so only smaller groups can judge.
    print(f"lint: splitting a group, which is slow, because of {errors[0]}", file=sys.stderr)
    blamed = [s for s in group if any(error.startswith(f"{s.path}:") for error in errors)]
    if not 0 < len(blamed) < len(group):
        blamed = list(group[: len(group) // 2])
    rest = [source for source in group if source not in blamed]
    return Outcome.of_all([check(programs, blamed), check(programs, rest)])
