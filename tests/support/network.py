"""Machines and a hub in the test's own process, over a network that the test can break."""

import json
import shutil
import sqlite3
from contextlib import closing

from ideamine.app.startup import create_app
from ideamine.base.errors import IdeamineError, Unreachable
from ideamine.base.web_client import Refused, WebClient
from tests.support.machine import Machine


class Network:
    """`fault` is asked about each request, and gives None, "lost", "unanswered" or "repeated"."""

    def __init__(self, folder, monkeypatch):
        self._folder, self._machines = folder, []
        self.hub = self.machine("hub")
        self.fault = lambda: None
        self.delayed, self.bytes = [], 0
        monkeypatch.setattr(
            WebClient, "request", lambda _, *given, **options: self._request(*given)
        )

    def machine(self, name, folder=None):
        self._machines.append(machine := Machine(self._folder / name, folder))
        # As from a chat, where no command syncs by itself.
        machine.source = "hook"
        return machine

    def joined(self, name, folder=None):
        self.join(machine := self.machine(name, folder))
        return machine

    def join(self, machine):
        return machine.call("sync", url="https://hub.example", token="t", caller={"source": "cli"})

    def sync(self, *machines):
        return [each.call("sync", now=True, caller={"source": "cli"}) for each in machines][-1]

    def converge(self, *machines):
        """Everybody's ideas, which have to be the same."""
        self.sync(*machines, *machines)
        first, *rest = [(each.ideas(), each.ideas("removed")) for each in (self.hub, *machines)]
        assert all(each == first for each in rest)
        return first[0]

    def restart(self, machine):
        machine.close()
        machine.app = create_app(machine.home, clock=machine.app.clock)

    def back_up_hub(self):
        with (
            self.hub.app.archive.connection() as db,
            closing(sqlite3.connect(self._backup)) as copy,
        ):
            db.backup(copy)

    def restore_hub(self):
        self.restart(self.hub)
        shutil.copy(self._backup, self.hub.home.archive)

    def deliver(self, path, body):
        if path == "/api/ping":
            return {"app": "ideamine", "owner": "serve"}
        try:
            reply = json.dumps(
                self.hub.call(
                    path.removeprefix("/api/"), caller={"device": "d"}, **json.loads(body)
                )
            )
        except IdeamineError as refusal:
            raise Refused(str(refusal), refusal.http_status) from None
        self.bytes += len(body) + len(reply)
        return json.loads(reply)

    def close(self):
        for machine in self._machines:
            machine.close()

    @property
    def _backup(self):
        return self._folder / "backup.db"

    def _request(self, path, body=None):
        fault = self.fault()
        if fault == "repeated":
            self.delayed.append((path, json.dumps(body)))
        reply = None if fault == "lost" else self.deliver(path, json.dumps(body))
        if fault in ("lost", "unanswered"):
            raise Unreachable("The hub does not answer.")
        return reply
