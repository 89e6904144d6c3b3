"""Prints each C++ block of the Markdown pages that are named as a TAMIS_EXAMPLE."""

import pathlib
import re
import sys

for page in map(pathlib.Path, sys.argv[1:]):
    text = page.read_text(encoding="utf-8")
    blocks = list(re.finditer(r"^```cpp\n(.*?)^```$", text, re.MULTILINE | re.DOTALL))
    if not blocks:
        sys.exit(f"{page} has no C++ block")
    for block in blocks:
        line = text.count("\n", 0, block.start(1)) + 1
        body = re.sub(r"^#include .*$", "", block[1], flags=re.MULTILINE)
        print(f"TAMIS_EXAMPLE({page.stem.title().replace('_', '')}Line{line}) {{")
        print(f'#line {line} "{page}"\n{body}return {{}};\n}}')
