"""Tests examples/signup. The argument is the folder of the programs."""

import collections
import concurrent.futures
import http.client
import json
import pathlib
import subprocess
import sys
import tempfile
import unittest
import urllib.parse

BIN = pathlib.Path(sys.argv[1]).resolve()
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}


class Signup(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)
        self.service = None
        self.addCleanup(self.stop)

    def start(self, *flags, **lists):
        self.stop()
        for name, text in lists.items():
            (self.folder / name).write_bytes(text.encode())
            flags += ("--" + name.replace("_", "-"), name)
        self.service = subprocess.Popen([BIN / "signup_service", "db", "--port", "0", *flags],
                                        cwd=self.folder, stdout=subprocess.PIPE, text=True)
        line = next(line for line in self.service.stdout if line.startswith("listening"))
        self.assertIn(" 127.0.0.1 ", line)
        self.port = int(line.split()[-1])

    def stop(self):
        if self.service and self.service.returncode is None:
            self.service.terminate()
            self.service.communicate()
            self.assertEqual(self.service.returncode, 0)

    def refusal_to_start(self, *arguments):
        result = subprocess.run([BIN / "signup_service", *arguments], cwd=self.folder,
                                capture_output=True, text=True, timeout=100)
        self.assertEqual(result.returncode, 2)
        return result.stderr

    def ask(self, method, path, body=None, headers={}, source="127.0.0.1"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, source_address=(source, 0))
        connection.request(method, path, body, headers)
        with connection.getresponse() as response:
            return response.status, json.loads(response.read())

    def claim(self, name, email="someone@example.org", **options):
        body = urllib.parse.urlencode({"username": name, "email": email})
        status, reply = self.ask("POST", "/add-username", body, FORM, **options)
        return f"{status} {reply['result']}"

    def test_a_name_is_given_once_and_survives_a_kill(self):
        self.start()
        self.assertEqual(self.ask("GET", "/check-username?username=ada")[0], 200)
        self.assertEqual(self.claim("Ada"), "201 created")
        self.assertEqual(self.claim("aDA"), "409 taken")
        body = json.dumps({"username": "grace", "email": "grace@example.org"})
        self.assertEqual(self.ask("POST", "/add-username", body, JSON)[0], 201)
        body = "".join(f'--b\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{text}\r\n'
                       for name, text in [("username", "alan"), ("email", "a+b@example.org")])
        multipart = {"Content-Type": "multipart/form-data; boundary=b"}
        self.assertEqual(self.ask("POST", "/add-username", body + "--b--\r\n", multipart)[0], 201)
        self.service.kill()
        self.service.communicate()
        self.start()
        self.assertEqual(self.ask("GET", "/check-username?username=ada")[0], 409)
        self.assertEqual(self.claim("grace"), "409 taken")

    def test_racing_requests_have_one_winner(self):
        self.start()
        with concurrent.futures.ThreadPoolExecutor(12) as pool:
            for name in range(10):
                emails = [f"{n}@example.org" for n in range(12)]
                results = list(pool.map(self.claim, [name] * 12, emails))
                self.assertEqual(collections.Counter(results), {"201 created": 1, "409 taken": 11})
        stored = subprocess.check_output([BIN / "tamis", "get", "db", "9", "--family", "names"],
                                         cwd=self.folder, text=True)
        self.assertEqual(stored.strip(), emails[results.index("201 created")])

    def test_a_false_positive_refuses_no_name(self):
        subprocess.run([BIN / "tamis", "load", "db", "-", "--family", "names"], cwd=self.folder,
                       input="".join(f"old{n}\n" for n in range(3000)), text=True, check=True)
        self.start("--rate", "0.9")
        self.assertEqual({self.claim(f"new{n}") for n in range(100)}, {"201 created"})
        self.assertEqual(self.claim("old7"), "409 taken")
        counts = self.ask("GET", "/stats")[1]
        self.assertGreater(counts["false_positives"], 0)
        self.assertEqual(counts["false_positives"] + counts["spared"], 100)

    def test_lists_refuse_in_any_case_and_stay_until_replaced(self):
        self.start(reserved_names="\ufeff# Staff\r\nAdmin \r\n\r\nroot",
                   blocked_emails="Spam@Example.org\n", blocked_domains="Trash.example\n",
                   blocked_ips="::FFFF:7f00:2\n127.0.0.3\n2001:db8::1\n")
        for _ in range(2):
            self.assertEqual(self.claim("aDmin"), "403 reserved")
            self.assertEqual(self.claim("root"), "403 reserved")
            self.assertEqual(self.claim("ada", "sPAM@example.ORG."), "403 blocked-email")
            self.assertEqual(self.claim("ada", "a@TRASH.example"), "403 blocked-domain")
            self.assertEqual(self.claim("ada", "a@mx.trash.example."), "403 blocked-domain")
            self.assertEqual(self.claim("ada", source="127.0.0.2"), "403 blocked-ip")
            self.assertEqual(self.claim("ada", source="127.0.0.3"), "403 blocked-ip")
            self.start()
        self.assertEqual(self.claim("ada", "a@nottrash.example"), "201 created")
        self.start(reserved_names="root\n")
        self.assertEqual(self.claim("admin"), "201 created")

        self.stop()
        (self.folder / "ips").write_text("127.0.0.9\n10.0.0.0/8\n")
        self.assertIn('ips, line 2: "10.0.0.0/8" is not a single IP address',
                      self.refusal_to_start("db", "--port", "0", "--blocked-ips", "ips"))
        self.start()
        self.assertEqual(self.claim("alan", source="127.0.0.3"), "403 blocked-ip")

    def test_bad_requests_claim_nothing(self):
        self.start()
        for name in ["", "a b", "\u0430da", "ada\0", "a" * 65]:
            self.assertEqual(self.claim(name), "400 bad-name")
        for email in ["", "ada", "ada@", "@example.org", "a@b@example.org", "a@example..org"]:
            self.assertEqual(self.claim("ada", email), "400 bad-email")
        for body in [b"{", b"[]", b"\xff", b'{"username": "ada"}', b'{"username": 1, "email": 2}']:
            self.assertEqual(self.ask("POST", "/add-username", body, JSON)[0], 400)
        self.assertEqual(self.ask("POST", "/add-username", "username=ada", FORM)[0], 400)
        too_long = {"result": "bad-request", "message": "a body has at most 4096 bytes"}
        self.assertEqual(self.ask("POST", "/add-username", b" " * 4097, JSON), (413, too_long))
        self.assertIn("POST /add-username", self.ask("GET", "/add-username")[1]["message"])
        chunked = {"Transfer-Encoding": "chunked"}
        self.assertEqual(self.ask("POST", "/add-username", None, chunked)[0], 411)
        self.assertEqual(self.claim("ada"), "201 created")

    def test_a_second_service_cannot_share_the_port(self):
        self.start()
        self.assertIn("in use", self.refusal_to_start("other", "--port", str(self.port)))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
