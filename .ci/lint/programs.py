"""Runs Clang and clang-tidy."""

import dataclasses
import pathlib
import subprocess
import uuid
from collections.abc import Sequence

CONFIG = pathlib.Path(__file__).resolve().parents[2] / ".clang-tidy"
# In this version the checks pass over the system's headers, which makes them several times faster
# than in version 19. The two must match, because one reads what the other precompiles.
CLANG, CLANG_TIDY = "clang++-22", "clang-tidy-22"


@dataclasses.dataclass(frozen=True)
class Outcome:
    passed: bool
    output: str

    @staticmethod
    def of_all(parts: Sequence["Outcome"]) -> "Outcome":
        return Outcome(all(part.passed for part in parts), "".join(part.output for part in parts))


def run(*command: str) -> Outcome:
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", check=False
    )
    if done.returncode == 0:
        return Outcome(True, "")
    return Outcome(False, done.stdout or f"{command[0]} ended with status {done.returncode}\n")


@dataclasses.dataclass(frozen=True)
class Programs:
    scratch: pathlib.Path

    def write(self, text: str, suffix: str) -> pathlib.Path:
        path = self.scratch / f"{uuid.uuid4().hex}{suffix}"
        path.write_text(text, encoding="utf-8", errors="surrogateescape")
        return path

    def clang(self, *arguments: str) -> Outcome:
        return run(CLANG, *arguments)

    def tidy(self, file: pathlib.Path, flags: Sequence[str], checks: str = "") -> Outcome:
        options = ["--quiet", f"--config-file={CONFIG}", f"--checks={checks}"]
        # With -Werror a warning would count as an error of the compiler, which stops some analyses.
        # The configuration makes every warning fail all the same.
        return run(CLANG_TIDY, *options, str(file), "--", *flags, "-Wno-error")
