"""Puts an App together. This is the only module that wires one feature to a higher one."""

import threading

from ideamine.app import privacy, upkeep
from ideamine.app.builds import reports
from ideamine.app.chat import cues
from ideamine.app.context import App, Callbacks
from ideamine.app.host import Host
from ideamine.base.clock import Clock, now
from ideamine.base.home import Home

# Naming a function here would load its module for every command.
# ruff: noqa: PLW0108
_CALLBACKS = Callbacks(
    withheld_from_servers=lambda app, searcher: privacy.withheld_from_servers(app, searcher),
    after_ideas_moved=lambda app, caller, ideas: reports.follow_moved_ideas(app, caller, ideas),
    left_out_at_chat_start=lambda app: cues.left_out_at_chat_start(app),
    scrub=lambda app: upkeep.scrub(app),
)


def create_app(
    home: Home,
    *,
    clock: Clock = now,
    host: Host | None = None,
    stopping: threading.Event | None = None,
) -> App:
    """Returns the App of a home. `host` is the owner, if this process is that."""
    return App(home, _CALLBACKS, clock=clock, host=host, stopping=stopping)
