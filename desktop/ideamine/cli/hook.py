"""`ideamine hook`: answers a hook payload from stdin, and always exits 0."""

import sys
from contextlib import suppress

from ideamine.base.caller import new_id
from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.claude_code import events
from ideamine.claude_code.hook_script import SETTINGS_NEEDING_THE_APP
from ideamine.client import Client


def run_hook(arguments: list[str]) -> None:
    """Answers the payload, then starts the app if a setting needs it."""
    with suppress(Exception):  # No failure of ours may block the user's prompt.
        home = Home.locate()
        match arguments:
            case ["--change-id", change_id, *rest] if change_id.isalnum():
                # The hook script has waited for the owner already.
                _answer(Client(home, ask_owner=False), change_id, can_inject="--later" not in rest)
            case _:
                _answer(Client(home), new_id())
        _wake_for_background_work(home)


def _answer(client: Client, change_id: str, *, can_inject: bool = True) -> None:
    with client:
        payload = sys.stdin.buffer.read()
        answer = events.answer(payload, change_id, client.home, client.call, can_inject=can_inject)
        if answer:
            sys.stdout.buffer.write(answer.output)
            sys.stdout.buffer.flush()


def _wake_for_background_work(home: Home) -> None:
    has_work = any(home.settings.get(key) not in ("", "off") for key in SETTINGS_NEEDING_THE_APP)
    if has_work and not (home.quit_marker.exists() or owner_is_alive(home)):
        Client(home).wake_owner()
