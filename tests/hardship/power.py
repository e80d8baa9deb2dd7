"""Cuts the power under all the programs of an account: Python, SQLite and git alike.

`power.c` reports their *steps*, which are the calls that flush, rename or delete. A program that
goes round the C library is never seen to flush, so it can only lose more than it really would.
"""

import os
import resource
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from tests.hardship.disk import Disk
from tests.support.forking import ForkServer
from tests.support.sandbox import COMMON_ENVIRONMENT, tool, wait_until


@contextmanager
def mains():
    """Yields a `Power`, with its own fork server."""
    # The disk holds every file open.
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="power-")))
        library, address = folder / "power.so", folder / "socket"
        source = Path(__file__).with_suffix(".c")
        compiling = [tool("gcc"), "-shared", "-fPIC", "-Wall", "-Werror", "-o", library, source]
        subprocess.run(compiling, env={"PATH": COMMON_ENVIRONMENT["PATH"]}, check=True)
        variables = {"LD_PRELOAD": str(library), "POWER_SOCKET": str(address)}
        forks = stack.enter_context(closing(ForkServer(COMMON_ENVIRONMENT | variables)))
        yield stack.enter_context(closing(Power(address, variables, forks)))


class Power:
    """It watches the programs that have `variables` in their environment."""

    def __init__(self, address, variables, forks):
        self.variables, self.forks = variables, forks
        self.steps = 0
        self.is_off = False
        """Whether the fatal step has come. From then on, each program hangs in its next step."""
        self._disk, self._hanging, self._lock = None, [], threading.Lock()
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._listener.bind(str(address))
        self._listener.listen(256)
        threading.Thread(target=self._serve, daemon=True).start()

    def watch(self, sandbox, loss, chance, fatal_step=None):
        """From here on, what is written in the account's home has to be flushed."""
        with self._lock:
            self._sandbox, self._loss, self._chance = sandbox, loss, chance
            self._disk, self._fatal_step, self.steps = Disk(sandbox.user), fatal_step, 0

    def cut(self):
        """Ends the account's programs, and drops what they have not flushed."""
        with self._lock:
            self.is_off = True
        end_at_once(lambda: [*self._sandbox.processes(), *self.forks.forks()])
        with self._lock, closing(self._disk) as disk:
            self._disk, self.is_off = None, False
            while self._hanging:
                self._hanging.pop().close()
            # This machine does not really start again, so these go back to before its start.
            for file in (*disk.lose(self._loss, self._chance), *self._sandbox.user.rglob("*.lock")):
                os.utime(file, (psutil.boot_time() - 60,) * 2)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _serve(self):
        while True:
            try:
                program, _ = self._listener.accept()
            except OSError:
                return
            # The program may have been killed meanwhile.
            with self._lock, suppress(ConnectionError, FileNotFoundError):
                self._step(program)

    def _step(self, program):
        self.steps += 1
        if self._disk and (self.is_off or self.steps == self._fatal_step):
            self.is_off = True
            self._hanging.append(program)
            return
        with program:
            call, _, path = program.recv(100).decode().partition(" ")
            if self._disk:
                if self._loss == "some" and self._chance.random() < 0.15:
                    self._disk.write_back(self._chance)
                if call == "syncfs":
                    self._disk.flush_all()
                elif call in ("fsync", "fdatasync"):
                    self._disk.flush(path)
            program.send(b"!")
            program.recv(1)  # Until the call has returned.


def end_at_once(find):
    """Stops the processes before it kills them, so that none sees another end."""
    stopped = set()
    while running := set(find()) - stopped:
        stopped |= running
        for process in running:
            with suppress(psutil.Error):
                process.suspend()
    for process in stopped:
        with suppress(psutil.Error):
            process.kill()
    wait_until(lambda: not any(map(_is_alive, stopped)), "the programs to end")


def _is_alive(process):
    try:
        # A zombie whose other threads have yet to end still holds its locks.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False
