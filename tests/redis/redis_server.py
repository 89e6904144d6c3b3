"""A redis-server of a test's own. As a program, it runs a command with REDIS_PORT set."""

import os
import socket
import subprocess
import sys
import tempfile
import time


class RedisServer:
    """Listens on a loopback port that stays reserved while it is down."""

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.reservation = socket.socket()
        self.reservation.bind(("127.0.0.1", 0))
        self.reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.port = self.reservation.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()
        self.reservation.close()
        self.folder.cleanup()

    def start(self):
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", "redis-server", "--bind", "127.0.0.1", "--port",
             str(self.port), "--dir", self.folder.name, "--logfile", "log", "--save", ""])
        while not self.run("DBSIZE").isdigit():
            if self.process.poll() is not None:
                raise RuntimeError("redis-server did not start")
            time.sleep(0.01)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, *command):
        return subprocess.run(["redis-cli", "-p", str(self.port), *command],
                              capture_output=True, text=True).stdout.strip()


if __name__ == "__main__":
    with RedisServer() as server:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "REDIS_PORT": str(server.port)}))
