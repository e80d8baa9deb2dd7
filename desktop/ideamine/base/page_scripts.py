"""Joins a module of the pages with all that it imports, so that a page needs one request for them.

The dashboard has a hundred modules, and each request costs the browser and the app some 5 ms.

Each module becomes a function that runs once in a page, and leaves its exports in a table. That
covers what the pages use: named imports and exports of constants, functions and classes. Any other
form stays inside the function, where it is a syntax error.
"""

import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache

from ideamine.base import resources
from ideamine.base.files import read_text

DASHBOARD = "dashboard.js"
# What index.html loads.
_FIRST = ("early.js", DASHBOARD)
ADDRESS = "/static/joined/"
"""Followed by a module's path, where the server offers its script."""

# The formatter starts each of these on a line of its own. A leading "\n" is found faster than "^".
_IMPORT = re.compile(r'\n(import|export) \{([^}]*)\}(?: from "([^"]+)")?;')
_EXPORT = re.compile(r"\nexport ((?:async function|function|class|const) (\w+))")
_LATER_IMPORT = re.compile(r'await import\("([^"]+)"\)')


@dataclass(frozen=True)
class _Module:
    body: str
    """Its source, which reads its imports from the table."""
    imports: list[str]
    exports: list[str]


def served_script(path: str) -> str | None:
    """Returns the script of a module, or None if there is no such module.

    A script that the dashboard loads later leaves out the modules that it has already.
    """
    if path not in _paths():
        return None
    return script(path, loaded=() if path in _FIRST else _in_order(DASHBOARD, {}))


def script(
    entry: str, *, loaded: Collection[str] = (), stand_ins: Mapping[str, str] | None = None
) -> str:
    """Returns one ES module with the exports of `entry`.

    It leaves out the modules that are `loaded`, and swaps others for their `stand_ins`.
    """
    stand_ins = stand_ins or {}
    lines = ["const joinedModules = (globalThis.joinedModules ??= {});"]
    for path in _in_order(entry, stand_ins):
        if path not in loaded:
            module = _module(stand_ins.get(path, path))
            result = f"return {{ {', '.join(module.exports)} }};"
            lines += [f'joinedModules["{path}"] ??= (() => {{', module.body, result, "})();"]
    # Under other names, or one could hide a global such as `status` from the modules above.
    for name in _module(entry).exports:
        lines.append(f'const ${name} = joinedModules["{entry}"].{name};')
        lines.append(f"export {{ ${name} as {name} }};")
    return "\n".join(lines)


def _in_order(entry: str, stand_ins: Mapping[str, str]) -> list[str]:
    """Returns a module and all that it imports, in the order in which a browser would run them."""
    order: dict[str, None] = {}

    def visit(path: str, importers: tuple[str, ...]) -> None:
        if path in importers:
            raise ValueError(f"Modules import each other: {' → '.join((*importers, path))}")
        if path not in order:
            for imported in _module(stand_ins.get(path, path)).imports:
                visit(imported, (*importers, path))
            order[path] = None

    visit(entry, ())
    return list(order)


@cache
def _module(path: str) -> _Module:
    imports: list[str] = []
    exports: list[str] = []

    def resolve(relative: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))

    def from_table(match: re.Match[str]) -> str:
        keyword, names, source = match.groups()
        if keyword == "export":
            exports.extend(names.replace(",", " ").split())
        if not source:
            return ""
        imports.append(resolve(source))
        return f'\nconst {{{names.replace(" as ", ": ")}}} = joinedModules["{imports[-1]}"];'

    def as_declaration(match: re.Match[str]) -> str:
        exports.append(match[2])
        return f"\n{match[1]}"

    body = _IMPORT.sub(from_table, f"\n{read_text(resources.WEBUI / path)}")
    body = _EXPORT.sub(as_declaration, body)
    body = _LATER_IMPORT.sub(lambda match: f'await import("{ADDRESS}{resolve(match[1])}")', body)
    return _Module(body, imports, exports)


@cache
def _paths() -> set[str]:
    return {file.relative_to(resources.WEBUI).as_posix() for file in resources.WEBUI.rglob("*.js")}
