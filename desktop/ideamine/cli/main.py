"""Puts the commands together, and turns every failure into one line on stderr."""

import io
import os
import signal
import sys
from itertools import chain

import click

from ideamine import __version__
from ideamine.base.errors import IdeamineError, describe_os_error
from ideamine.base.text import decode_argument, printable
from ideamine.cli import topics
from ideamine.cli.completion import complete_paths

_MB_ICONERROR = 0x10


class _Program(click.Group):
    """Loads its commands on demand, and keeps its help to one screen."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command = topics.find_command(cmd_name)
        if command and ctx.resilient_parsing:  # A shell is asking what to complete.
            complete_paths(command)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if not (name.startswith("-") or ctx.resilient_parsing or self.get_command(ctx, name)):
            ctx.fail(f"No such command {name!r}.{topics.suggestion(name, self.list_commands(ctx))}")
        return super().resolve_command(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(chain(*topics.commands_by_topic().values()))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        topics.write_overview(formatter)
        click.Command.format_options(self, ctx, formatter)  # Without a group's list of commands.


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
    from ideamine.cli import system  # Like every module of commands, loaded only when needed.

    if wake:
        system.wake(context)
    elif capture:
        system.start_tray("capture")
    elif hidden:
        system.start_tray(None)
    else:
        system.start_tray("dashboard")


def run() -> None:
    """Runs the command in `sys.argv`, and exits with its code."""
    # Whatever the locale says, a pipe must carry every script and emoji.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Treat these like Ctrl+C, so that a model call ends with us.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, signal.SIGTERM)  # Windows has no SIGHUP.
        if signal.getsignal(number) == signal.SIG_DFL:  # One that `nohup` ignores stays ignored.
            signal.signal(number, signal.default_int_handler)
    sys.exit(_run_program())


def _run_program() -> int:
    """Runs the command and returns its exit code. Every failure is reported here."""
    try:
        arguments = [decode_argument(word) for word in sys.argv[1:]]
        return int(program.main(arguments, "ideamine", standalone_mode=False) or 0)
    except IdeamineError as error:
        return _fail(str(error), 1, error)
    except OSError as error:
        return _fail(f"{describe_os_error(error)} Check the path and its permissions.", 1, error)
    except click.Abort as abort:
        if isinstance(abort.__cause__, EOFError):  # click takes a file that ends early for Ctrl+D.
            return _fail_unexpectedly(abort.__cause__)
        return _fail("Stopped.", 130)  # What a shell reports after Ctrl+C.
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "ideamine"
        return _fail(f"{error.format_message()} See `{command} --help`.", 2)
    except Exception as error:
        return _fail_unexpectedly(error)


def _fail_unexpectedly(error: Exception) -> int:
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__} in {frame.name}: {error}"
    return _fail(f"That failed unexpectedly ({cause}). Run `ideamine doctor`.", 1, error)


def _fail(message: str, code: int, error: Exception | None = None) -> int:
    """Prints the message as one line, then the error's notes, which hold the user's own text."""
    notes = getattr(error, "__notes__", ())
    line = printable(" ".join([*message.split(), *notes]))
    if sys.platform == "win32" and sys.stderr is None and len(sys.argv) == 1:
        import ctypes  # Only Windows needs it.

        # Started from the Start menu, with no console to print to.
        ctypes.windll.user32.MessageBoxW(None, line, "ideamine", _MB_ICONERROR)
    print("ideamine:", line, file=sys.stderr)
    return code
