"""A read-only copy of the dashboard."""

import os
from dataclasses import dataclass
from pathlib import Path

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.publishing import publisher
from ideamine.base import addresses
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput


@dataclass(frozen=True, kw_only=True)
class Publication(Reply):
    targets: list[str]
    published: str | None
    problem: str | None


@operation()
def publish(
    app: App, caller: Caller, *, url: str | None = None, dir: str | None = None, off: bool = False
) -> Publication:
    """Publish now, and again after each change: to `url` or `dir` if given, else as before."""
    if off:
        earlier = publisher.targets(app)
        for key in ("publish_url", "publish_dir"):
            app.settings.set(key, "")
        left = f" The files stay at {' and '.join(earlier)}." if earlier else ""
        return _publication(app, f"Publishing is off.{left}")
    if url:
        app.settings.set("publish_url", addresses.as_meant(url, app.settings.get("publish_url")))
    if dir:
        folder = os.path.join(caller.folder or os.path.expanduser("~"), os.path.expanduser(dir))
        publisher.check_folder(Path(folder))
        app.settings.set("publish_dir", os.path.normpath(folder))
    if not (targets := publisher.targets(app)):
        raise InvalidInput("Nothing is published yet. Give an address, or a folder with --dir.")
    try:
        publisher.publish(app)
    except IdeamineError as failure:
        raise Conflict(f"{failure} This is tried again until `ideamine publish off`.") from None
    return _publication(
        app,
        f"Published index.html and data.json to {' and '.join(targets)}\n"
        "They follow each change. Whoever can open them can read every idea and note.",
    )


@operation(internal=True)
def publication(app: App, caller: Caller) -> Publication:
    """Where the ideas are published, and how that went."""
    return _publication(app, "")


def _publication(app: App, message: str) -> Publication:
    return Publication(
        targets=publisher.targets(app),
        published=publisher.state(app).published,
        problem=publisher.problem(app),
        message=message,
    )
