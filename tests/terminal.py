"""The installed command on a real pseudo-terminal."""

import fcntl
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pyte

COMMAND = str(Path(sys.executable).with_name("reviewer"))
PATIENCE = 60
_KITTY_KEYBOARD = re.compile(rb"\x1b\[[<>=?][0-9;]*u")


class Terminal:
    def __init__(self, *args, **environment):
        self.output = b""
        self.fd, child = os.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        base = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES", "COLORTERM")}
        self.process = subprocess.Popen(
            [COMMAND, *map(str, args)],
            **dict.fromkeys(("stdin", "stdout", "stderr"), child),
            env=base | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | environment,
            start_new_session=True,
        )
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    def _read(self):
        try:
            if select.select([self.fd], [], [], 0.1)[0]:
                self.output += os.read(self.fd, 1 << 16)
        except OSError:
            return False
        return True

    @property
    def text(self):
        screen = pyte.Screen(80, 24)
        pyte.ByteStream(screen).feed(_KITTY_KEYBOARD.sub(b"", self.output))
        return "\n".join(screen.display)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self._read() and time.monotonic() < deadline, self.text

    def wait_for(self, text):
        self.wait_until(lambda: text in self.text)

    def send(self, keys):
        os.write(self.fd, keys.encode())

    def wait(self):
        deadline = time.monotonic() + PATIENCE
        while self.fd is not None and self._read():
            assert time.monotonic() < deadline
        return self.process.wait(PATIENCE)
