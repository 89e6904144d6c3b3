"""Plants in small projects the faults that linting in groups could hide."""

import json
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
SKIPPED = 77
COMMON = "#pragma once\nnamespace lib {\nint Shared();\n}\n"
INCLUDE = '#include "util/common.h"\n'


class Lint(unittest.TestCase):
    def findings(self, **texts):
        """Lints files named like a_cc as one group. Gives "FILE:LINE CHECK" for each finding."""
        # With these two, the sources are enough to share a precompiled header.
        texts = {"common_h": COMMON, "y_cc": INCLUDE, "z_cc": INCLUDE, **texts}
        with tempfile.TemporaryDirectory() as name:
            folder = pathlib.Path(name)
            (folder / "util").mkdir()
            for file, text in texts.items():
                (folder / "util" / file.replace("_", ".")).write_text(text)
            flags = f"-I{folder} -std=c++20 -Wall -Wextra -Wshadow -Werror"
            commands = [{"file": str(file), "command": f"clang++-22 {flags} -c {file}"}
                        for file in folder.glob("util/*.cc")]
            (folder / "compile_commands.json").write_text(json.dumps(commands))
            done = subprocess.run([sys.executable, "-B", ROOT / ".ci/lint", folder],
                                  stdout=subprocess.PIPE, text=True)
        self.assertIn(" in 1 groups", done.stdout)
        pattern = (r"(\w+\.\w+:\d+):\d+: error: .*?"
                   r"(?:\[(?:-Werror,-W|clang-diagnostic-)?([\w-]+).*)?$")
        found = {f"{place} {check or 'error'}"
                 for place, check in re.findall(pattern, done.stdout, re.MULTILINE)}
        self.assertEqual(done.returncode, 1 if found else 0, done.stdout)
        return found

    def test_pasting_invents_no_finding(self):
        self.assertEqual(self.findings(
            a_cc=INCLUDE + "static int count;\nint A() { return ++count; }",
            b_cc=INCLUDE + "int B(int count) { return count; }\n"), set())

    def test_checks_of_the_main_file_see_every_source(self):
        self.assertEqual(self.findings(
            a_cc=INCLUDE + "int A() { return 1; }\n",
            b_cc=INCLUDE + INCLUDE + "using lib::Shared;\n"
            "static inline void Idle() {}\n"
            "constexpr int kIdle = 1;\n"
            "static int idle;\n"
            "static int Measured() { return 1; }\n"
            "int B() { return sizeof(decltype(Measured())); }\n"
        ), {"b.cc:2 readability-duplicate-include", "b.cc:3 misc-unused-using-decls",
            "b.cc:4 unused-function", "b.cc:5 unused-const-variable", "b.cc:6 unused-variable",
            "b.cc:7 unneeded-internal-declaration"})

    def test_findings_name_the_real_file_and_line(self):
        self.assertEqual(self.findings(
            a_h="#pragma once\nint Defined() { return 1; }\n",
            a_cc='#include "util/a.h"\nint bad_last();',
            b_cc="int bad_first();\nint excused();  // NOLINT(readability-identifier-naming)\n"
            "int B(int x) { if (x > 0) { int x = 0; return x; } return x; }\n"
        ), {"a.h:2 misc-definitions-in-headers", "a.cc:2 readability-identifier-naming",
            "b.cc:1 readability-identifier-naming", "b.cc:3 shadow"})

    def test_code_in_a_macro_of_the_system_is_checked(self):
        self.assertEqual(self.findings(
            a_h="#pragma once\n#pragma clang system_header\n#define TEST(name) void name::Body()\n",
            a_cc='#include "util/a.h"\nstruct Suite { void Body(); };\n'
            "TEST(Suite) { int* none = 0; (void)none; }\n"
        ), {"a.cc:3 modernize-use-nullptr"})

    def test_a_use_in_another_source_excuses_nothing(self):
        self.assertEqual(self.findings(
            a_cc=INCLUDE + "using lib::Shared;\n",
            b_cc=INCLUDE + "static int Helper() { return lib::Shared(); }\n",
            c_cc=INCLUDE + "int C() { return Helper(); }\n"
        ), {"a.cc:2 misc-unused-using-decls", "b.cc:2 unused-function", "c.cc:2 error"})

    def test_an_include_in_another_file_excuses_nothing(self):
        self.assertEqual(self.findings(
            a_cc=INCLUDE + "#include <cstdint>\n",
            b_cc=INCLUDE + "std::uint8_t B();\n",
            c_h="#pragma once\ninline int C() { return lib::Shared(); }\n",
            c_cc='#include "util/c.h"\n' + INCLUDE), {"b.cc:2 error", "c.h:2 error"})

    def test_an_unforeseen_clash_neither_fails_nor_hides_a_finding(self):
        twin = "  static int Twin() { return 1; }\n"
        self.assertEqual(self.findings(
            a_cc=twin + "int A() { return Twin(); }\n",
            b_cc=twin + "int bad_name() { return Twin(); }\n"
        ), {"b.cc:2 readability-identifier-naming"})


if __name__ == "__main__":
    if not (shutil.which("clang-tidy-22") and shutil.which("clang++-22")):
        print("skipped: Clang 22 or its clang-tidy is not installed; ./dev setup installs them")
        sys.exit(SKIPPED)
    unittest.main()
