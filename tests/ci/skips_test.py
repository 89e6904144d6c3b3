"""Tests .ci/check_skips.py on reports that CTest really writes."""

import pathlib
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]


class Skips(unittest.TestCase):
    def unexpected(self, tests, preset="default"):
        """Runs the tests that CMake code defines, and gives the names that the check refuses."""
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "CMakeLists.txt").write_text(f"""
                cmake_minimum_required(VERSION 3.22)
                project(skips NONE)
                enable_testing()
                set(TAMIS_BUILD_TESTS ON)
                include("{ROOT}/cmake/LeaveOut.cmake")
                add_test(NAME Passes COMMAND true)
                {tests}""")
            for command in ["cmake", "-GNinja", "."], ["ctest", "--output-junit", "report.xml"]:
                subprocess.run(command, cwd=folder, capture_output=True, check=True)
            done = subprocess.run([ROOT / ".ci/check_skips.py", preset, "report.xml"], cwd=folder,
                                  stdout=subprocess.PIPE, text=True)
        names = [line.split()[0] for line in done.stdout.splitlines()]
        self.assertEqual(done.returncode, 1 if names else 0)
        return names

    def test_a_run_without_skips_passes(self):
        self.assertEqual(self.unexpected(""), [])

    def test_every_kind_of_skip_fails(self):
        names = self.unexpected("""
            add_test(NAME Status COMMAND sh -c "exit 77")
            set_tests_properties(Status PROPERTIES SKIP_RETURN_CODE 77)
            add_test(NAME Disabled COMMAND true)
            set_tests_properties(Disabled PROPERTIES DISABLED ON)
            add_test(NAME Program COMMAND echo "[  SKIPPED ] Suite.Part (0 ms)")
            add_test(NAME PartDisabled COMMAND echo "  YOU HAVE 1 DISABLED TEST")
            add_test(NAME Unittest COMMAND echo "OK (skipped=1)")
            tamis_leave_out(example "it needs a library")""")
        self.assertEqual(names, ["Disabled", "NotBuilt.example", "PartDisabled", "Status",
                                 "Suite.Part", "Unittest"])

    def test_a_listed_skip_passes_only_under_its_presets(self):
        tests = 'tamis_leave_out(peer_engines "for some reason")'
        self.assertEqual(self.unexpected(tests, "tsan"), [])
        self.assertEqual(self.unexpected(tests, "default"), ["NotBuilt.peer_engines"])


if __name__ == "__main__":
    unittest.main()
