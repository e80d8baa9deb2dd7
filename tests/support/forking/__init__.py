"""Starts `ideamine` as a fork of a process that has imported it, in a tenth of the time.

A fork is a process of its own, with its own environment, folder, streams and signals.
"""

import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.support.forking import relay

IS_POSSIBLE = sys.platform == "linux"
# Python and huggingface_hub read these as they load, so a fork would not follow them.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "LOCPATH", "HF_")


class ForkServer:
    """It starts with its first request, so that a test that runs no command does not wait."""

    def __init__(self, env):
        self._folder = tempfile.TemporaryDirectory(prefix="forks-")
        self._address = os.path.join(self._folder.name, "socket")
        self._env = env | {"HOME": self._folder.name}
        self._process, self._starting = None, threading.Lock()

    def suits(self, env):
        names = (name for name in env | self._env if name.startswith(_READ_AT_START))
        return all(env.get(name) == self._env.get(name) for name in names)

    def variables(self):
        """With these, the helpers that ideamine starts by itself are forked too."""
        return {"PYTHONPATH": str(Path(__file__).parent), "FORK_SERVER": self._started()}

    def start(self, arguments, *, env, cwd, stdout=None, stderr=None):
        """As `subprocess.Popen` does, with no input."""
        with open(os.devnull, "rb") as nothing:
            streams = [
                nothing.fileno(),
                stdout.fileno() if stdout else 1,
                stderr.fileno() if stderr else 2,
            ]
            return self._fork(arguments, env, cwd, streams)

    def run(self, arguments, *, env, cwd, stdin, timeout):
        """As `subprocess.run` does, with the output captured."""
        with ExitStack() as stack:
            given, *outputs = files = [
                stack.enter_context(open(os.memfd_create("stream"), "w+b")) for _ in range(3)
            ]
            given.write(stdin), given.seek(0)
            fork = self._fork(arguments, env, cwd, [file.fileno() for file in files])
            stack.callback(fork.kill)
            fork.wait(timeout)
            for output in outputs:
                output.seek(0)
            said, complained = (output.read() for output in outputs)
        return subprocess.CompletedProcess(arguments, fork.returncode, said, complained)

    def command(self):
        """What another program can run in place of `ideamine`."""
        return [sys.executable, "-I", "-S", relay.__file__, self._started()]

    def forks(self):
        """The live ones, also those that a relay has asked for."""
        return psutil.Process(self._process.pid).children() if self._process else []

    def close(self):
        if self._process:
            self._process.communicate()
        self._folder.cleanup()

    def _fork(self, arguments, env, cwd, streams):
        words = [str(word) for word in arguments]
        return Fork(relay.request_fork(self._started(), words, env, str(cwd), streams))

    def _started(self):
        with self._starting:
            if not self._process:
                with socket.create_server(self._address, family=socket.AF_UNIX) as listener:
                    script, number = Path(__file__).with_name("server.py"), listener.fileno()
                    self._process = subprocess.Popen(
                        [sys.executable, "-P", script, str(number)],
                        env=self._env,
                        cwd=self._folder.name,
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        pass_fds=[number],
                    )
                # Or its start would count against the hook's patience with its first helper.
                assert self._process.stdout.readline(), "the fork server did not start"
        return self._address


class Fork:
    """The part of `subprocess.Popen` that tests use."""

    def __init__(self, connection):
        self._connection = connection
        self.pid = relay.read_number(connection)
        self.returncode = None

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def wait(self, timeout=None):
        if self.returncode is None:
            (ending := select.poll()).register(self._connection, select.POLLIN)
            if not ending.poll(timeout and 1000 * timeout):
                raise subprocess.TimeoutExpired("ideamine", timeout)
            with self._connection:
                self.returncode = relay.read_number(self._connection)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
