"""The shape of samples.json."""

from typing import Any, TypedDict

# This is db_bench's JSON for one benchmark.
Result = dict[str, Any]
# For each entrant, this has a result for each round.
Rounds = dict[str, list[Result]]


class Setup(TypedDict):
    num: int
    reads: int
    flags: list[str]


class Data(TypedDict):
    setup: Setup
    engines: dict[str, str]  # Each engine has its description.
    samples: dict[str, dict[str, Rounds]]  # The keys are the shape, and then the line.
