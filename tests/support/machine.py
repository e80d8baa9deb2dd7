"""A real archive in the test's own process, with a clock that the test sets."""

import json
from datetime import timedelta

from ideamine.app import dispatch, upkeep
from ideamine.app.startup import create_app
from ideamine.base.caller import Caller
from ideamine.base.clock import shift_time
from ideamine.base.home import Home


class Machine:
    def __init__(self, home, folder=None, state=None):
        self.home = Home(home, state or home)
        self.folder = folder and str(folder)
        self.source = "cli"
        self.time = "2026-10-01T09:00:00.000Z"
        self.app = create_app(self.home, clock=self._tick)

    def _tick(self):
        self.wait(seconds=1)
        return self.time

    def wait(self, **span):
        self.time = shift_time(self.time, timedelta(**span))

    def call(self, operation, /, *, caller=None, **arguments):
        caller = Caller(**{"source": self.source, "folder": self.folder, **(caller or {})})
        return dispatch.call(self.app, operation, arguments, caller)

    def add(self, text, **arguments):
        return self.call("add", text=text, **arguments)["ideas"][0]

    def ideas(self, filter="all"):
        return {idea["id"]: idea for idea in self.call("ls", filter=filter)["ideas"]}

    def idea(self, number):
        return self.call("cat", ids=[number])["ideas"][0]

    def copy(self):
        """The content of ideas.json, brought up to date."""
        assert upkeep.refresh_copy(self.app)
        return json.loads(self.home.ideas_json.read_bytes())

    def close(self):
        self.app.close()
