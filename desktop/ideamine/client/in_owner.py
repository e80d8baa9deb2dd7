"""Runs operations for the owner's own adapters, and loads each one's module at its first call.

Most features are never used while the app runs, and all their modules would take 10 MB.
"""

import threading
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from ideamine.app import dispatch
from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.client import operations  # noqa: F401  (It fills ROUTES.)
from ideamine.client.calls import ROUTES

# The operations of a hook, a capture and a search, which must never wait for an import.
_EVERYDAY = tuple(f"ideamine.app.{name}" for name in ("chat.", "ideas.", "recall.", "sync.prompts"))

# A page sends several requests at once, and two threads that enter a package by different modules
# can deadlock.
_importing = threading.Lock()
_loaded: set[str] = set()


def load_everyday_operations() -> None:
    """Loads the operations that have to be quick from their first call."""
    for route in ROUTES.values():
        if route.module.startswith(_EVERYDAY):
            _load(route.module)


def call(app: App, name: str, arguments: Mapping[str, Any], caller: Caller) -> dict[str, Any]:
    """Runs an operation in this process."""
    if route := ROUTES.get(name):
        _load(route.module)
    return dispatch.call(app, name, arguments, caller)


def _load(module: str) -> None:
    # Not by `sys.modules`, which also has a module that another thread is still loading.
    if module not in _loaded:
        with _importing:
            import_module(module)
            _loaded.add(module)
