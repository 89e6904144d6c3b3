#!/usr/bin/env python3
"""Usage: report_test.py TAMIS. Opens pages of `tamis report` in headless Chromium."""

import fcntl
import json
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import unittest

SKIPPED = 77


class Browser:
    """One tab, driven over a pair of pipes by the DevTools protocol. It can reach no host."""

    def __init__(self, profile):
        commands, commands_end = os.pipe()
        replies_end, replies = os.pipe()

        def place_pipes():
            copies = [fcntl.fcntl(pipe, fcntl.F_DUPFD_CLOEXEC, 10) for pipe in (commands, replies)]
            os.dup2(copies[0], 3)
            os.dup2(copies[1], 4)

        # Its sandbox does not start as root, nor in most containers.
        self.process = subprocess.Popen(
            ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run",
             "--disable-background-networking", "--disable-component-update",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--window-size=1200,900",
             "--remote-debugging-pipe", f"--user-data-dir={profile}", "about:blank"],
            preexec_fn=place_pipes, close_fds=False, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(replies)
        self.commands = os.fdopen(commands_end, "wb", buffering=0)
        self.replies = os.fdopen(replies_end, "rb", buffering=0)
        self.unread = b""
        self.events = []
        self.count = 0
        self.session = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        self.commands.close()
        self.process.wait()
        self.replies.close()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.replies.read(1 << 16)
            if not more:
                raise EOFError("Chromium has exited")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        self.count += 1
        command = {"id": self.count, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.count:
            pass
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, url):
        self.events = []
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def each(self, selector, expression):
        """The value of an expression of `e`, for each element that matches."""
        script = f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})"
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        return reply["result"]["value"]

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def boxes(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")


class ReportTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        profile = tempfile.mkdtemp()
        cls.addClassCleanup(shutil.rmtree, profile, ignore_errors=True)
        cls.browser = Browser(profile)
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.folder = pathlib.Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def tamis(self, *arguments, text=""):
        return subprocess.run([TAMIS, *arguments], input=text.encode(), cwd=self.folder, check=True,
                              stdout=subprocess.PIPE).stdout

    def load(self, keys, *flags):
        self.tamis("load", "db", "-", "--auto-compaction", "off", *flags,
                   text="".join(f"{key}\n" for key in keys))

    def show(self, database, *flags):
        self.tamis("report", database, "-o", "page.html", *flags)
        url = (self.folder / "page.html").as_uri()
        self.browser.open(url)
        self.assertEqual(self.browser.each("script, img, a, iframe, link", "e.outerHTML"), [])
        requests = [event["request"]["url"]
                    for event in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual(requests, [url])
        self.assertEqual(self.browser.seen("Log.entryAdded"), [])
        self.assertEqual(self.browser.each("html", "e.scrollWidth <= e.clientWidth"), [True])

    def test_files_lie_by_run_and_key_range_and_the_key_passes_through_them(self):
        self.load(range(100000, 140000), "--filter", "bloom", "--file-size", "64KiB")
        self.load(range(110000, 120000, 50), "--bits-per-key", "30")
        self.load(range(130000, 140000, 50))
        files = [json.loads(line) for line in self.tamis("files", "db", "--json").splitlines()]
        self.show("db", "--key", "115001")

        self.assertEqual([title.split()[0] for title in self.browser.texts(".file title")],
                         [file["file"] for file in files])
        lanes = self.browser.boxes(".lane")
        boxes = self.browser.boxes(".file rect")
        self.assertEqual(len(lanes), 4)
        self.assertGreater(len(files), 3)
        for file, box in zip(files, boxes):
            lane = lanes[file["run"] + 1]
            self.assertEqual(box["top"], lane["top"])
            for key, edge in (("smallest_key", "left"), ("largest_key", "right")):
                self.assertAlmostEqual((box[edge] - lane["left"]) / lane["width"],
                                       (int(file[key]) - 100000) / 40000, delta=0.08)

        self.assertEqual(self.browser.texts(".mark text"),
                         ["empty", "outside the key range", "the filter said no", "found"])
        [way] = self.browser.boxes(".way")
        for file, box in zip(files, boxes):
            self.assertEqual(box["left"] <= way["left"] <= box["right"],
                             file["smallest_key"] <= "115001" <= file["largest_key"])

        # Bloom filters of 10 bits a key are wrong about once in a hundred.
        oldest = self.browser.texts(".filters tr:last-child td")
        self.assertEqual(oldest[:2], ["2", "bloom"])
        for rate in oldest[5:7]:
            self.assertAlmostEqual(float(rate.rstrip("%")), 1, delta=0.3)
        self.assertTrue(all(box["width"] > 100 for box in self.browser.boxes("tr:last-child .bar")))

    def test_keys_values_and_names_stay_text(self):
        shown = {
            b"</title><script>x()</script>": "</title><script>x()</script>",
            b"'\"><img src=x>&amp;{}": "'\"><img src=x>&amp;{}",
            b"</text></svg><!--": "</text></svg><!--",
            b"\x00\x1b[2J\r\n": r"\x00\x1b[2J\r\n",
            b"\xff\xc3<a>": r"\xff\xc3<a>",
            "né  中".encode(): "né  中",
        }
        database, family = "<img src=db>", "</h2><a>"
        for key in shown:
            self.tamis("load", database, "-", "--hex", "--family", family,
                       "--auto-compaction", "off",
                       text=f"{key.hex()}\t{key.hex()}\n")
        for key, text in shown.items():
            flags = ("--key", key) if b"\0" not in key else ()
            self.show(database, "--family", family, *flags)
            self.assertEqual(self.browser.texts("bdi"), [database, family])
            self.assertEqual(self.browser.texts("head title"), [f"{database} - Tamis"])
            self.assertIn(f"{text} .. {text}", self.browser.texts("details td"))
            self.assertIn(f"{text} .. {text}",
                          [title.split("\n")[1] for title in self.browser.texts(".file title")])
            if flags:
                self.assertEqual(self.browser.texts("h3 code, .key"), [text, text])
                self.assertIn(f"put of {len(key)} bytes: {text}", self.browser.texts("td"))
        self.show(database, "--family", family, "--hex", "--key", "001b5b324a0d0a")
        self.assertEqual(self.browser.texts(".key, .found text"), ["0x001B5B324A0D0A", "found"])

    def test_the_treemap_gives_each_prefix_its_share_of_the_area(self):
        rows = {"user:new:": 3000, "user:old:": 1000, "<img src=x>/": 500, "'log':": 2000}
        self.load(f"{prefix}{n:04}\t{'v' * 20}"
                  for prefix, count in rows.items() for n in range(count))
        self.show("db")
        sizes = {prefix: count * (len(prefix) + 24) for prefix, count in rows.items()}
        names = self.browser.texts(".plot b")
        self.assertEqual(len(names), len(rows))
        [whole] = self.browser.boxes(".treemap")
        self.assertGreater(whole["height"], 200)
        boxes = self.browser.boxes(".plot")
        for name, box in zip(names, boxes):
            [prefix] = [prefix for prefix in rows if name.startswith(prefix)]
            area = box["width"] * box["height"]
            self.assertAlmostEqual(area / (whole["width"] * whole["height"]),
                                   sizes[prefix] / sum(sizes.values()), delta=0.002)
            for other in boxes:
                across = min(box["right"], other["right"]) - max(box["left"], other["left"])
                down = min(box["bottom"], other["bottom"]) - max(box["top"], other["top"])
                self.assertTrue(other is box or min(across, down) < 0.1)
        colours = dict(zip(names,
                           self.browser.each(".plot", "getComputedStyle(e).backgroundColor")))
        self.assertEqual(colours["user:new:"], colours["user:old:"])
        self.assertEqual(len(set(colours.values())), 3)

    def test_a_family_with_no_tables_or_only_a_range_delete(self):
        self.tamis("put", "--create", "db", "k", "v", "--family", "other")
        self.load(["a", "k", "z"])
        self.tamis("delete", "db", "--from", "b", "--to", "m")
        self.load(["x"])
        self.show("db", "--key", "k")
        self.assertEqual([text.split(":")[0] for text in self.browser.texts(".verdict")],
                         ["absent", "found a value of 1 byte"])
        self.assertEqual(self.browser.texts(".gone text"), ["under a range delete"])
        self.assertNotRegex((self.folder / "page.html").read_text(), r"\b(nan|inf)\b")


if __name__ == "__main__":
    if shutil.which("chromium") is None:
        print("skipped: chromium is not installed; ./dev setup installs it")
        sys.exit(SKIPPED)
    TAMIS = os.path.abspath(sys.argv.pop(1))
    unittest.main()
