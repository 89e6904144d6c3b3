"""The project's C++ files: how each is compiled, and what it includes."""

import dataclasses
import functools
import json
import pathlib
import re
import shlex
from collections.abc import Iterator


@dataclasses.dataclass(frozen=True, order=True)
class Source:
    path: pathlib.Path
    options: tuple[str, ...]  # Files can share a compilation only if these are equal.
    defines: tuple[str, ...]
    search: tuple[str, ...]  # These are the -I and -isystem flags, each as one word.

    @property
    def flags(self) -> tuple[str, ...]:
        return (*self.options, *self.defines, *self.search)

    @functools.cached_property
    def includes(self) -> dict[str, pathlib.Path | None]:
        """Maps each header that is reached, as it is spelt, to its path if it is the project's."""
        folders = [pathlib.Path(flag[2:]) for flag in self.search if flag.startswith("-I")]
        found: dict[str, pathlib.Path | None] = {}

        def visit(file: pathlib.Path) -> None:
            for spelling in direct_includes(file):
                if spelling not in found:
                    paths = (folder / spelling[1:-1] for folder in folders)
                    found[spelling] = path = next(filter(pathlib.Path.is_file, paths), None)
                    if path:
                        visit(path)

        visit(self.path)
        return found

    @functools.cached_property
    def files(self) -> frozenset[pathlib.Path]:
        return frozenset([self.path, *filter(None, self.includes.values())])


@functools.cache
def read(path: pathlib.Path) -> str:
    return path.read_text(encoding="utf-8", errors="surrogateescape")


@functools.cache
def direct_includes(path: pathlib.Path) -> list[str]:
    """Gives the includes that open a file. One that follows any other line may depend on it."""
    spellings = []
    for line in read(path).splitlines():
        if match := re.match(r'#include (<[^>]+>|"[^"]+")', line):
            spellings.append(match[1])
        elif line and not line.startswith(("//", "#pragma once")):
            break
    return spellings


def load(build: pathlib.Path) -> Iterator[Source]:
    for entry in json.loads((build / "compile_commands.json").read_bytes()):
        # Google Benchmark's macros use __COUNTER__, which this Clang calls an extension.
        options, defines, search = ["-Wno-c2y-extensions"], [], []
        words = iter(shlex.split(entry["command"])[1:])
        for word in words:
            if word in ("-o", "-c"):
                next(words)
            elif word.startswith(("-I", "-isystem")):
                search.append(word + next(words) if word == "-isystem" else word)
            elif word.startswith("-D"):
                defines.append(word)
            else:
                options.insert(-1, word)
        yield Source(pathlib.Path(entry["file"]), tuple(options), tuple(defines), tuple(search))
