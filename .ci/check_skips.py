#!/usr/bin/env python3
"""Fails if JUnit reports of CTest or GoogleTest show a skip that is not listed as expected."""

import argparse
import pathlib
import re
import sys
from collections.abc import Iterator
from xml.etree import ElementTree

LIST = pathlib.Path(__file__).with_name("expected_skips.txt")
# A test of CTest that is a whole program passes even if GoogleTest or unittest skips a part of it.
SKIPPED_PART = re.compile(r"^\[  SKIPPED \] ([\w/]+\.[\w/]+)", re.MULTILINE)
UNNAMED_PART = re.compile(r"^ *YOU HAVE \d+ DISABLED TEST|^OK \(.*skipped=", re.MULTILINE)


def expected_skips(preset: str) -> Iterator[str]:
    for number, line in enumerate(LIST.read_text(encoding="utf-8").splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            fields = line.split(maxsplit=2)
            if len(fields) < 3:
                sys.exit(f"{LIST}:{number}: a line needs the presets, the test and the reason")
            if preset in fields[0].split(","):
                yield fields[1]


def skips(report: pathlib.Path) -> Iterator[str]:
    cases = list(ElementTree.parse(report).iter("testcase"))
    if not cases:
        sys.exit(f"{report} has no tests")
    for case in cases:
        # CTest repeats the name as the class, and may follow it with the test's parameter.
        name = ".".join(dict.fromkeys([case.attrib["classname"], case.attrib["name"]])).split()[0]
        output = case.findtext("system-out", "")
        if case.find("skipped") is not None or case.get("status") in ("notrun", "disabled"):
            yield name
        else:
            yield from SKIPPED_PART.findall(output)
            if UNNAMED_PART.search(output):
                yield name


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", help=f"as {LIST.name} names it")
    parser.add_argument("reports", nargs="+", type=pathlib.Path)
    arguments = parser.parse_args()
    skipped = {name for report in arguments.reports for name in skips(report)}
    unexpected = skipped.difference(expected_skips(arguments.preset))
    for name in sorted(unexpected):
        print(f"{name} was skipped, which {LIST.name} does not expect of {arguments.preset}")
    return 1 if unexpected else 0


if __name__ == "__main__":
    sys.exit(main())
