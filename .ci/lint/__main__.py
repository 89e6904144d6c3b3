"""Finds what clang-tidy and Clang would find in each source by itself, in a part of the time."""

import argparse
import concurrent.futures
import math
import pathlib
import re
import sys
import tempfile

import alone
import sources
import together
from programs import Programs

# A source that is linted by itself needs no second pass, so smaller groups would save nothing.
SMALLEST_GROUP = 3
LARGEST_GROUP = 60


def main() -> int:
    parser = argparse.ArgumentParser(prog="lint", description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=pathlib.Path, help="a folder with compile_commands.json")
    parser.add_argument("patterns", nargs="*", help="of paths (default: all)")
    arguments = parser.parse_args()
    try:
        pattern = re.compile("|".join(arguments.patterns))
    except re.error as error:
        parser.error(f"a pattern is not a regular expression: {error}")

    def wanted(file: sources.Source) -> bool:
        return bool(pattern.search(str(file.path)))

    every = sorted(set(sources.load(arguments.build)))
    chosen = list(filter(wanted, every))
    headers = list(filter(wanted, alone.headers_of(every)))
    if not chosen and not headers:
        parser.error("no file matches")
    limit = min(LARGEST_GROUP, math.ceil(len(chosen) / arguments.jobs))
    groups = together.plan(chosen, limit if limit >= SMALLEST_GROUP else 1)
    groups.sort(key=len, reverse=True)
    batches = alone.plan([s for group in groups if len(group) > 1 for s in group] + headers)

    passed = True
    with tempfile.TemporaryDirectory(prefix="lint-", dir=arguments.build) as scratch:
        programs = Programs(pathlib.Path(scratch).resolve())
        pool = concurrent.futures.ThreadPoolExecutor(arguments.jobs)
        jobs = [pool.submit(together.check, programs, group) for group in groups]
        jobs += [pool.submit(alone.check, programs, batch) for batch in batches]
        try:
            for job in concurrent.futures.as_completed(jobs):
                print(job.result().output, end="", flush=True)
                passed &= job.result().passed
        finally:
            pool.shutdown(cancel_futures=True)
    counts = f"{len(chosen)} sources in {len(groups)} groups, and {len(headers)} headers"
    print(f"lint: {counts}: {'passed' if passed else 'failed'}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
