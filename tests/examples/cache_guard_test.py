"""Tests examples/cache_guard. The argument is the folder of the programs."""

import pathlib
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import unittest

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "redis"))
from redis_server import RedisServer  # noqa: E402

BIN = pathlib.Path(sys.argv[1]).resolve()
ROWS = 3000


def lines(requests):
    return "".join(f"{request}\n" for request in requests)


class Guard(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = pathlib.Path(folder.name) / "shop.sqlite"
        self.db = sqlite3.connect(self.path, timeout=100)
        self.addCleanup(self.db.close)
        with self.db:
            self.db.execute("CREATE TABLE items(id TEXT PRIMARY KEY, value)")
            self.db.executemany("INSERT INTO items VALUES(?, 'x')", [(n,) for n in range(ROWS)])

    def start(self, *flags):
        return subprocess.Popen([BIN / "cache_guard", self.path, "-", *flags], text=True, bufsize=1,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE)

    def finish(self, guard, requests, status=0):
        """Returns how many requests reached SQLite without and with the filter."""
        self.report, self.errors = guard.communicate(lines(requests))
        self.assertEqual(guard.returncode, status, self.errors)
        return [int(count) for count in re.findall(r"the filter: +(\d+)", self.report)]

    def stored(self, key):
        return bool(self.db.execute("SELECT 1 FROM items WHERE id = ?", (key,)).fetchall())

    def write(self, guard, key):
        guard.stdin.write(f"{key}\tvalue\n")
        while not self.stored(key):
            self.assertIsNone(guard.poll())
            time.sleep(0.01)

    def test_the_filter_stops_a_flood_locally_and_in_redis(self):
        requests = [*range(500), *range(500), *(f"none{n}" for n in range(10000))]
        without, local = self.finish(self.start("--capacity", str(ROWS)), requests)
        self.assertEqual(without, 10500)
        self.assertTrue(500 < local <= 500 + 120, local)
        self.assertIn("11000 reads, 10000 of them for absent ids", self.report)
        self.assertIn(f"stopped {100 - (local - 500) / 100:.2f}%", self.report)
        with RedisServer() as redis:
            guard = self.start("--capacity", str(ROWS), "--redis", redis.url)
            self.assertEqual(self.finish(guard, requests), [without, local])

    def test_a_write_is_seen_at_once(self):
        key = "'); DROP TABLE items; --"
        requests = [key, f"{key}\tfirst", key, key, f"{key}\tsecond", key]
        self.assertEqual(self.finish(self.start(), requests), [3, 2])
        self.assertIn("4 reads, 1 of them for absent ids; 2 writes", self.report)

    def test_cached_rows_expire(self):
        guard = self.start("--ttl", "1ms")
        guard.stdin.write("7\n")
        self.write(guard, "new")
        time.sleep(0.01)
        self.assertEqual(self.finish(guard, [7]), [2, 2])

    def test_reads_fall_through_and_writes_are_refused_while_redis_is_down(self):
        with RedisServer() as redis:
            guard = self.start("--redis", redis.url)
            self.write(guard, "early")
            redis.kill()
            self.assertEqual(self.finish(guard, ["early", "none", "late\tx"], status=2), [2, 2])
            self.assertIn("2 reads fell through", self.report)
            self.assertFalse(self.stored("late"))

            self.assertEqual(self.finish(self.start("--redis", redis.url), [7, "none"]), [2, 2])
            self.assertIn("cannot connect", self.errors)

    def test_the_filter_is_built_again_after_a_restart_from_a_snapshot(self):
        with RedisServer() as redis:
            guard = self.start("--redis", redis.url)
            self.write(guard, "saved")
            redis.run("SAVE")
            self.write(guard, "unsaved")
            redis.kill()
            redis.start()
            self.write(guard, "later")
            self.assertEqual(self.finish(guard, ["unsaved", "later", "none"]), [3, 2])
            self.assertIn("3 reads, 1 of them for absent ids", self.report)

    def test_guards_that_share_a_filter_see_each_others_rows_and_refuse_no_write(self):
        with RedisServer() as redis:
            first = self.start("--redis", redis.url)
            self.write(first, "a")
            second = self.start("--redis", redis.url)
            self.write(second, "b")
            self.write(first, "c")
            redis.run("FLUSHALL")
            self.write(second, "d")
            for guard in first, second:
                self.assertEqual(self.finish(guard, [*"abcd", "none"]), [5, 4])
                self.assertEqual(self.errors, "")

    def test_a_stale_filter_that_lands_late_hides_no_row(self):
        with RedisServer() as redis:
            guard = self.start("--redis", redis.url)
            self.write(guard, "new")
            stale = self.path.with_name("stale.bf")
            for command in (["build", stale, "/dev/null", "--keys", "9000"],
                            ["push", stale, redis.url, "--replace"]):
                subprocess.run([BIN / "tamis", "filter", *command], check=True, capture_output=True)
            self.assertEqual(self.finish(guard, ["new", 7, "none"]), [3, 2])

    def test_a_signal_ends_a_wait_for_requests(self):
        with self.start() as guard:
            self.write(guard, "new")
            time.sleep(0.1)
            guard.terminate()
            self.assertEqual(guard.wait(timeout=100), -signal.SIGTERM)

    def test_a_row_that_went_round_the_filter_is_reported(self):
        guard = self.start()
        self.write(guard, "new")
        with self.db:
            self.db.execute("INSERT INTO items VALUES('stray', 'x')")
        self.finish(guard, ["stray"], status=2)
        self.assertIn('hid the row "stray"', self.errors)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
