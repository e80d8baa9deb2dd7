"""Lets a short-lived process load a module when it is first used, and not when it is imported.

A command would otherwise spend most of its time on modules that its operation never calls.
"""

import sys
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def load_modules_of(*packages: str) -> None:
    """From now on, `from PACKAGE import module` loads nothing until `module.name` is read.

    `from PACKAGE.module import name` still loads at once.
    """
    for package in packages:
        vars(import_module(package))["__getattr__"] = partial(_stand_in, package)


@cache
def _stand_in(package: str, name: str) -> "_Unloaded":
    module = f"{package}.{name}"
    # Another thread may be loading it. Then it is in `sys.modules`, but not yet in its package.
    if name.startswith("__") or not (module in sys.modules or find_spec(module)):
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return _Unloaded(module)


class _Unloaded:
    """Stands in for a module. `importlib.util.LazyLoader` is not safe for threads before 3.12.3."""

    def __init__(self, module: str) -> None:
        self.__name__ = module

    def __getattr__(self, name: str) -> Any:
        module = import_module(self.__name__)
        self.__dict__ = vars(module)  # Shared, so this method is not called again.
        return getattr(module, name)
