"""Follows PATH to the programs, and from them to the installations that they need."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ideamine.base import files
from ideamine.builds.sandbox.locations import real

# Any other folder on PATH, such as /tmp or ~/Downloads, is taken to hold the user's own files.
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
# How a script, an ELF file, and a thin or a universal Mach-O file begin.
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
# What tells an installation from a project that has a `bin`, and the parts that it then needs.
_INSTALLATIONS = {
    "pyvenv.cfg": "bin include lib lib64 share pyvenv.cfg",
    "conda-meta": "bin sbin conda-meta etc include lib libexec share ssl *-conda-* go",
    "lib/python3*/os.py": "bin include lib",
    "lib/node_modules": "include/node lib/node_modules",
    "lib/rustlib": "bin lib libexec",
    "lib/ruby": "bin include lib",
    "lib/jvm.cfg": "bin conf include jmods lib release",
    "lib/maven-core-*.jar": "bin boot conf lib",
    "lib/gradle-launcher-*.jar": "bin lib",
    "pkg/tool": "VERSION api bin go.env lib misc pkg src",
}
# The kernel gives up on a path after as many.
_MAX_LINKS = 40


def reached_from(folders: Iterable[Path], shared: Iterable[Path]) -> Iterator[Path]:
    """Yields what the programs in `folders` need. The `shared` folders are no installation."""
    seen = set(shared)
    for folder in folders:
        if folder.name not in _PROGRAM_FOLDERS:
            continue
        try:
            entries = list(folder.iterdir())
        except OSError:
            continue
        programs = [entry for entry in entries if _is_program(entry)]
        if len(programs) == len(entries):
            yield folder
        for program in programs:
            yield program
            yield from _needs(real(program), seen)
        yield from _installation(real(folder).parent, seen)


def links_to(path: Path) -> list[Path]:
    """Returns the symlinks that are passed in resolving a path."""
    links: list[Path] = []
    reached, remaining = Path(), list(path.parts)
    while remaining and len(links) < _MAX_LINKS:
        step = Path(os.path.normpath(reached / remaining.pop(0)))
        if os.path.islink(step):
            links.append(step)
            remaining[:0] = step.readlink().parts
        else:
            reached = step
    return links


def _is_program(path: Path) -> bool:
    # The mode alone is not enough: on a disk from Windows, every file is executable.
    return os.access(path, os.X_OK) and _first_line(path).startswith(_PROGRAM_STARTS)


def _first_line(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.readline(256)
    return b""


def _needs(program: Path, seen: set[Path]) -> Iterator[Path]:
    """Yields the packages beside a program, its interpreter, and the installation of each."""
    if "node_modules" in program.parts:
        yield Path(*program.parts[: program.parts.index("node_modules") + 1])
    yield from _installation(program.parent.parent, seen)
    line = _first_line(program)
    if line.startswith(b"#!/"):
        interpreter = Path(os.fsdecode(line[2:].split()[0]))
        if _is_program(interpreter):
            yield interpreter
            yield from _installation(interpreter.parent.parent, seen)


def _installation(prefix: Path, seen: set[Path]) -> Iterator[Path]:
    if prefix in seen:
        return
    seen.add(prefix)
    with suppress(OSError):
        for sign, parts in _INSTALLATIONS.items():
            if any(prefix.glob(sign)):
                for part in parts.split():
                    yield from prefix.glob(part)
        # A virtual environment runs on the Python that it was made from.
        for line in files.read_text(prefix / "pyvenv.cfg", errors="replace").splitlines():
            key, _, value = map(str.strip, line.partition("="))
            if key == "home" and os.path.isabs(value):
                yield prefix / "bin" / "python"
                yield from _installation(Path(value).parent, seen)
                yield from _installation(real(prefix / "bin" / "python").parent.parent, seen)
