"""Takes a kind of work through its rounds.

A kind is a generator. For each round it gives a command, is told what that has printed, and checks
what is left. When it ends, it starts again in an empty account.
"""

import json
import os
import shutil
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from unittest import mock

from tests.support.sandbox import Sandbox


class Command:
    """One of `ideamine`. Those of the same `sort` take about as long as each other."""

    def __init__(self, *arguments, sort=None):
        self.arguments, self.sort = arguments, sort

    def start(self, sandbox, output):
        return sandbox.launch(*self.arguments, stdout=output, stderr=output)


class Prompt:
    """A command that goes to the installed hook, with the files that were pasted into it."""

    def __init__(self, text, pasted=(), *, sort=None):
        self.text, self.pasted, self.sort = text, pasted, sort

    def start(self, sandbox, output):
        event = json.loads(sandbox.payload(self.text))
        event["attachments"] = [{"type": "image", "file_path": file} for file in self.pasted]
        (file := sandbox.root / "payload.json").write_text(json.dumps(event))
        with file.open("rb") as payload:
            return sandbox.start(sandbox.hook_command(), stdin=payload, stdout=output)


class Round:
    """A command of a kind, and the check that follows it."""

    def __init__(self, sandbox, generator, command):
        self.sandbox, self.sort, self.next_command = sandbox, command.sort, None
        self._generator, self._command = generator, command
        self._output = sandbox.root / "said.txt"

    def start(self):
        with self._output.open("wb") as output:
            return self._command.start(self.sandbox, output)

    def said(self):
        return self._output.read_text(errors="replace")

    def check(self, description):
        said = self.said()
        try:
            self.next_command = self._generator.send(said)
        except StopIteration:
            pass
        except Exception as error:
            error.add_note(f"In {description}. It had said: {said[:300]!r}")
            raise


@contextmanager
def rounds_of(folder, forks, kind, variables=None):
    """Yields rounds without end. Each has to be checked before the next is taken."""

    def rounds():
        for number in count():
            with ExitStack() as stack:
                sandbox = stack.enter_context(closing(Sandbox(folder / str(number), forks)))
                sandbox.env |= {"IDEAMINE_EMBED_MODEL": "off", **(variables or {})}
                stack.enter_context(mock.patch.dict(os.environ, sandbox.env, clear=True))
                sandbox.run("--version")  # Or a round's time might include the fork server's start.
                generator = kind(sandbox, stack)
                command = next(generator)
                while command:
                    yield (round := Round(sandbox, generator, command))
                    command = round.next_command
            shutil.rmtree(sandbox.root, ignore_errors=True)

    with closing(rounds()) as generator:
        yield generator
