"""Puts the commands together, and turns every failure into one line on stderr."""

import io
import os
import signal
import sys
import traceback
from collections.abc import Mapping
from importlib import import_module
from itertools import chain

import click

from ideamine import __version__
from ideamine.base.errors import IdeamineError, describe_os_error
from ideamine.base.text import from_system, printable

TOPICS = {
    "Ideas": ("ideas", "review", "search"),
    "Triage and builds": ("triage", "builds"),
    "Notes": ("notes", "designs", "mirror"),
    "Memory": ("memory", "guidance", "collections"),
    "The council": ("council", "discovery", "validation"),
    "Files, sync and publishing": ("import_export", "hub"),
    "The app": ("app_control", "setup", "installer"),
}
"""The modules of this package that declare commands, under their headings in the help."""

_CALLED_ELSEWHERE = {
    "triage": "sort",
    "build": "go",
    "list": "ls",
    "show": "cat",
    "delete": "rm",
    "help": "--help",
}
"""What pages and other programs call some commands."""


def commands_of(module: str) -> Mapping[str, click.Command]:
    group: click.Group = import_module(f"ideamine.cli.{module}").commands
    return group.commands


def commands_by_topic() -> dict[str, dict[str, click.Command]]:
    return {
        topic: {name: c for module in modules for name, c in commands_of(module).items()}
        for topic, modules in TOPICS.items()
    }


class _Program(click.Group):
    """Imports modules only until it has found the command, so the everyday ones start sooner."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        found = (commands_of(module).get(cmd_name) for module in chain(*TOPICS.values()))
        return next(filter(None, found), None)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not (args[0].startswith("-") or self.get_command(ctx, args[0])):
            from difflib import get_close_matches

            meant = _CALLED_ELSEWHERE.get(args[0])
            near = [meant] if meant else get_close_matches(args[0], self.list_commands(ctx), 1)
            hint = "".join(f" Did you mean {each!r}?" for each in near)
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(chain(*commands_by_topic().values()))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for topic, commands in commands_by_topic().items():
            shown = {name: each for name, each in commands.items() if not each.hidden}
            with formatter.section(topic):
                formatter.write_dl([(n, c.get_short_help_str(120)) for n, c in shown.items()])


@click.group(cls=_Program, invoke_without_command=True)
@click.option("--home", metavar="FOLDER", help="Use this in place of IDEAMINE_HOME.")
@click.option("--hidden", is_flag=True, help="Start the tray app with no window open.")
@click.option("--capture", is_flag=True, hidden=True)
@click.option("--wake", is_flag=True, hidden=True)
@click.version_option(__version__, message="%(version)s")
@click.pass_context
def program(
    context: click.Context, home: str | None, hidden: bool, capture: bool, wake: bool
) -> None:
    """Catch ideas from anywhere, with no tokens. With no command, start the tray app."""
    if home:
        os.environ["IDEAMINE_HOME"] = home
    if context.invoked_subcommand is not None and not wake:
        return
    from ideamine.cli import app_control

    if wake:
        app_control.wake(context)
    else:
        app_control.start_tray("capture" if capture else None if hidden else "dashboard")


def run() -> None:
    # Whatever the locale says, a pipe must carry every script and emoji.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Like Ctrl+C, so that a model call ends with us.
    for name in ("SIGTERM", "SIGHUP"):
        if signal.getsignal(ending := getattr(signal, name, signal.SIGTERM)) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    sys.exit(_exit_code())


def _exit_code() -> int:
    try:
        arguments = [from_system(word) for word in sys.argv[1:]]
        return int(program.main(arguments, "ideamine", standalone_mode=False) or 0)
    except IdeamineError as error:
        return _fail(str(error), 1, error)
    except OSError as error:
        return _fail(f"{describe_os_error(error)} Check the path and its permissions.", 1, error)
    except click.Abort:
        return _fail("Stopped.", 130)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "ideamine"
        return _fail(f"{error.format_message()} See `{command} --help`.", 2)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} in {place.name}: {error}"
        return _fail(f"That failed unexpectedly ({cause}). Run `ideamine doctor`.", 1, error)


def _fail(message: str, code: int, error: Exception | None = None) -> int:
    """Prints the message as one line, then the error's notes, which hold the user's own text."""
    notes = getattr(error, "__notes__", ())
    line = printable(" ".join([*message.split(), *notes]))
    if sys.platform == "win32" and sys.stderr is None and len(sys.argv) == 1:
        import ctypes  # Started from the Start menu, with no console to say it in.

        ctypes.windll.user32.MessageBoxW(None, line, "ideamine", 0x10)
    print("ideamine:", line, file=sys.stderr)
    return code
