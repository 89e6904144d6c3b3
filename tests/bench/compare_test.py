"""Tests bench/compare. The arguments are db_bench and the list of engines that it has."""

import pathlib
import subprocess
import sys
import tempfile
import unittest

COMPARE = pathlib.Path(__file__).resolve().parents[2] / "bench/compare"
DB_BENCH, ENGINES = sys.argv[1:]

# Stands in for db_bench: each call prints the next figure.
SCRIPTED = """#!/bin/sh
micros=$(head -n 1 "$0.figures") && sed -i 1d "$0.figures"
echo "readrandom   :       $micros micros/op; (1 of 1 found)"
"""


class Compare(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def compare(self, *flags, program=DB_BENCH):
        command = [sys.executable, COMPARE, f"--db_bench={program}", *flags]
        command.append(f"--db={self.folder}/{{engine}}")
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_gives_medians_and_the_ratio_to_the_better_peer(self):
        program = self.folder / "scripted"
        program.write_text(SCRIPTED)
        program.chmod(0o755)
        runs = ["2.0 9.0 5.0", "90.0 1.0 6.0", "1.0 8.0 4.0"]
        (self.folder / "scripted.figures").write_text("\n".join(" ".join(runs).split()))
        row = self.compare(program=program).stdout.splitlines()[1]
        self.assertEqual(row.split(), ["readrandom", "2.000", "8.000", "5.000", "2.50x", "rocksdb"])

    def test_reads_the_real_output(self):
        benchmarks = "--benchmarks=fillseq,readseq,stats,readseq"
        done = self.compare(f"--engines={ENGINES}", "--runs=1", "--num=500", benchmarks)
        self.assertEqual(done.returncode, 0, done.stderr)
        labels = [line[:18].strip() for line in done.stdout.splitlines()[1:]]
        self.assertEqual(labels, ["fillseq", "until settled", "readseq", "readseq"])
        self.assertTrue((self.folder / "tamis").is_dir())

    def test_stops_when_db_bench_fails(self):
        done = self.compare("--benchmarks=nonsense")
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("unknown benchmark", done.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
