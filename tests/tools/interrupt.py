#!/usr/bin/env python3
"""Usage: interrupt.py SETUP GLOB COMMAND...

Presses Ctrl-C on COMMAND once it catches that signal and a new file matches GLOB; a GLOB of ""
needs no file. It prints the command's messages and how it ended. The command may finish before the
signal comes, so then it all begins again, with the shell command SETUP.
"""

import glob
import pathlib
import re
import signal
import subprocess
import sys

TRIES = 200


def catches_interrupts(process):
    status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16) >> (signal.SIGINT - 1) & 1


def main(setup, pattern, *command):
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for _ in range(TRIES):
        subprocess.run(setup, shell=True, check=True, stdout=subprocess.DEVNULL)
        old = set(glob.glob(pattern))
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                   text=True)
        while process.poll() is None:
            if catches_interrupts(process) and (not pattern or set(glob.glob(pattern)) - old):
                process.send_signal(signal.SIGINT)
                break
        messages = process.communicate()[0]
        if process.returncode != 0:
            by_signal = process.returncode == -signal.SIGINT
            print(messages + ("ended by SIGINT" if by_signal else f"status {process.returncode}"))
            return
    sys.exit("the command always finished")


if __name__ == "__main__":
    main(*sys.argv[1:])
