"""Compiles each source and header by itself, to find what one file hides in another of its group:
a missing include, or a name that only the other uses.

A batch of similar files shares one precompiled header. That holds only what every one of them
includes, so it cannot supply anything that a file lacks.
"""

import dataclasses
import re
from collections.abc import Iterable, Sequence

from programs import Outcome, Programs
from sources import Source, read

BATCH_SIZE = 30
USING_DECLARATION = re.compile(r"\busing\s+(?!namespace\b)[\w:]+\s*[;,]")


def headers_of(sources: Iterable[Source]) -> list[Source]:
    """Gives each header the flags of a source that includes it."""
    users = {path: source for source in sources for path in source.files if path.suffix == ".h"}
    return [dataclasses.replace(source, path=path) for path, source in sorted(users.items())]


def plan(files: Iterable[Source]) -> list[list[Source]]:
    """Begins each batch with the file that includes most, and adds those most like it."""
    waiting = sorted(files, key=lambda file: len(file.includes))
    batches = []
    while waiting:
        batch = [waiting.pop()]
        common = set(batch[0].includes)
        while alike := [file for file in waiting if file.options == batch[0].options]:
            best = max(alike, key=lambda file: len(common.intersection(file.includes)))
            shared = common.intersection(best.includes)
            # The new file must gain more from the batch than the others lose by it.
            if len(batch) == BATCH_SIZE or len(shared) <= len(batch) * len(common - shared) / 2:
                break
            batch.append(best)
            waiting.remove(best)
            common = shared
        batches.append(batch)
    return batches


def precompile(programs: Programs, batch: Sequence[Source]) -> list[str]:
    """Gives the flags that use the result. With none, the files show a header's errors as well."""
    common = [name for name in batch[0].includes if all(name in file.includes for file in batch)]
    if len(batch) < 2 or not common:
        return []
    header = programs.write("".join(f"#include {name}\n" for name in common), ".h")
    compiled = str(header.with_suffix(".pch"))
    defines = [flag for flag in batch[0].defines if all(flag in file.defines for file in batch)]
    flags = [*batch[0].options, *defines, *batch[0].search, "-fpch-instantiate-templates"]
    outcome = programs.clang("-xc++-header", str(header), "-o", compiled, *flags)
    return ["-include-pch", compiled] if outcome.passed else []


def check_file(programs: Programs, file: Source, flags: Sequence[str]) -> Outcome:
    if file.path.suffix == ".h":
        return programs.clang("-fsyntax-only", "-xc++", "/dev/null", f"-include{file.path}", *flags)
    if USING_DECLARATION.search(read(file.path)):
        return programs.tidy(file.path, flags, "-*,clang-diagnostic-*,misc-unused-using-decls")
    return programs.clang("-fsyntax-only", str(file.path), *flags)


def check(programs: Programs, batch: Sequence[Source]) -> Outcome:
    shared = precompile(programs, batch)
    return Outcome.of_all([check_file(programs, file, [*shared, *file.flags]) for file in batch])
