"""Runs git so that it starts no program that a work tree could supply, and never prompts."""

import functools
import os
import re
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from subprocess import CompletedProcess, TimeoutExpired

from ideamine.base import processes
from ideamine.base.errors import Conflict, error_from_os_error
from ideamine.base.text import cut, printable, storable, without_password
from ideamine.builds.repository.paths import remove_blocking_pipes

MARK_VARIABLE = "IDEA_BUILD_GIT"
"""In the environment of each git that we start."""
# The first with `merge-tree --write-tree`, which merges without a checkout.
_MIN_VERSION = processes.Version(2, 38, 0)
# These say who the user is and how they reach a server. Any other GIT_ variable may point at
# another repository, as when ideamine was started by a git hook.
_USERS_VARIABLES = re.compile(
    r"GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(AUTHOR|COMMITTER)_(NAME|EMAIL)"
    r"|SSH.*|SSL_.*|PROXY_.*|EXEC_PATH|ALLOW_PROTOCOL)"
)
# Git, ssh and Git Credential Manager would each open a window to ask for a password.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# No program that a setting names, no housekeeping, and no step into a submodule.
_ALWAYS = {
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
    "i18n.commitEncoding": "UTF-8",
    "core.longpaths": "true",
}
# By default, a power cut can leave an object, a ref or the index as an empty file.
_DURABLE = {"core.fsync": "all", "core.fsyncMethod": "fsync"}
# No shortcut that would overlook a file, and no refusal over a model's line ends.
_IN_A_BUILD = {
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
    "core.untrackedCache": "false",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
}
# What `git lfs install` writes, with or without `--skip-smudge`.
_LFS_COMMAND = re.compile(r"git[- ]lfs (clean|smudge|filter-process)( --skip)?( --)?( %f)?")
# Git's own merge of text, in place of a configured driver. It reports any failure as a conflict.
_PLAIN_MERGE = "git merge-file -L ours -L base -L theirs %A %O %B || exit 1"
_FILTER_STEPS = ("clean", "smudge", "process")
# Most commands end sooner, and are spared a search of the whole work tree.
_SLOW_SECONDS = 2
# Enough for git's reason and the first files that it names.
_MAX_COMPLAINT = 1000


@dataclass(frozen=True)
class Git:
    """Git for one explicit git dir and work tree, with settings that override the user's."""

    git_dir: Path
    work_tree: Path
    config: Mapping[str, str] = field(default_factory=dict)
    """The user's own settings."""
    overrides: Mapping[str, str] = field(default_factory=dict)
    index: Path | None = None
    when_slow: Callable[[], None] | None = None

    @classmethod
    def at(cls, git_dir: Path, work_tree: Path) -> "Git":
        """Reads the settings, and switches off each hook, filter and merge driver in them."""
        config = {}
        for record in cls(git_dir, work_tree).output("config", "--list", "-z").split(b"\0"):
            # Not `os.fsdecode`, which on Windows refuses a file that was saved in a code page.
            text = record.decode(sys.getfilesystemencoding(), "surrogateescape")
            key, has_value, value = text.partition("\n")
            config[key] = value if has_value else "true"
        git = cls(git_dir, work_tree, config)
        # Nothing can exist below a file, and git-lfs cannot install its hooks there either.
        overrides = _ALWAYS | _DURABLE | {"core.hooksPath": str(git_dir / "HEAD" / "no-hooks")}
        for name in git._names("hook"):
            overrides |= {f"hook.{name}.event": "", f"hook.{name}.enabled": "false"}
        for name in git._names("merge"):
            overrides[f"merge.{name}.driver"] = _PLAIN_MERGE
        for name in git.filters():
            overrides |= {f"filter.{name}.{step}": "" for step in _FILTER_STEPS}
            overrides[f"filter.{name}.required"] = "false"
        if not config.get("user.name"):
            overrides["user.name"] = "ideamine"
        if not config.get("user.email"):
            overrides["user.email"] = os.environ.get("EMAIL") or "ideamine@localhost"
        return replace(git, overrides=overrides)

    @classmethod
    def for_build(cls, git_dir: Path, work_tree: Path) -> "Git":
        """Returns git for a build's files, which are all there and are all looked at."""
        # A model's `.lfsconfig` could name any server, so git-lfs uses only what is on the disk.
        offline = {"lfs.url": git_dir.as_uri(), "lfs.skipDownloadErrors": "true"}
        git = cls.at(git_dir, work_tree).with_settings(_IN_A_BUILD | offline)
        return replace(git, when_slow=lambda: remove_blocking_pipes(work_tree))

    def filters(self) -> dict[str, list[str]]:
        """Returns the commands of each configured filter, except for the standard git-lfs."""
        found = {}
        for name in self._names("filter"):
            commands = [self.config.get(f"filter.{name}.{step}", "") for step in _FILTER_STEPS]
            if not all(_LFS_COMMAND.fullmatch(command) for command in commands if command):
                found[name] = commands
        return found

    def with_filters(self, names: Collection[str]) -> "Git":
        """Returns a git in which these filters work as the user has configured them."""
        keys = {f"filter.{name}.{step}" for name in names for step in (*_FILTER_STEPS, "required")}
        kept = {key: value for key, value in self.overrides.items() if key not in keys}
        return replace(self, overrides=kept)

    def with_settings(self, settings: Mapping[str, str]) -> "Git":
        return replace(self, overrides={**self.overrides, **settings})

    def with_index(self, index: Path) -> "Git":
        return replace(self, index=index)

    def environment(self) -> dict[str, str]:
        """Returns the variables that carry all of this to git, and to a program that runs git."""
        variables = clean_environment()
        variables |= {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.work_tree)}
        if self.index:
            variables["GIT_INDEX_FILE"] = str(self.index)
        # Not `-c`, which cannot name a filter with `=` in its name.
        variables["GIT_CONFIG_COUNT"] = str(len(self.overrides))
        for number, (key, value) in enumerate(self.overrides.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return variables

    def run(
        self, *arguments: str, stdin: bytes = b"", accept: Collection[int] = (0,)
    ) -> CompletedProcess[bytes]:
        """Runs a git command. Raises Conflict if its exit code is not among `accept`."""
        command = [git_program(), *arguments]
        result = run_program(command, self.work_tree, self.environment(), stdin, self.when_slow)
        if result.returncode not in accept:
            raise Conflict(
                f"`git {arguments[0]}` failed in {self.work_tree}: {complaint(result)}\n"
                "Fix that, and try again."
            )
        return result

    def output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return self.run(*arguments, stdin=stdin).stdout

    def line(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.output(*arguments, stdin=stdin)).removesuffix("\n")

    def records(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """Returns the output of a command that was given `-z`."""
        return split_records(self.output(*arguments, stdin=stdin))

    def tip(self, branch: str) -> str | None:
        """Returns the commit of a local branch, or None if there is no such branch."""
        ref = f"refs/heads/{branch}"
        for line in self.line("for-each-ref", "--format=%(objectname) %(refname)", ref).split("\n"):
            commit, _, name = line.partition(" ")
            if name == ref:  # The pattern also matches the branches below that name.
                return commit
        return None

    def current_branch(self) -> str | None:
        """Returns the checked-out branch, or None if HEAD is detached."""
        ref = os.fsdecode(self.run("symbolic-ref", "-q", "HEAD", accept=(0, 1)).stdout)
        return ref.removesuffix("\n").removeprefix("refs/heads/") or None

    def commit_tree(self, tree: str, parents: Sequence[str], message: str) -> str:
        """Writes a commit, unsigned since signing may ask for a passphrase, and moves no ref."""
        options = [word for parent in parents for word in ("-p", parent)]
        text = storable(message).replace("\0", "").strip() + "\n"
        return self.line("commit-tree", "--no-gpg-sign", *options, tree, stdin=text.encode())

    def blobs(self, ids: Sequence[str]) -> list[bytes]:
        """Returns the content of each blob, as it is stored."""
        if not ids:
            return []
        output = self.output("cat-file", "--batch", stdin="\n".join([*ids, ""]).encode())
        contents = []
        position = 0
        for blob in ids:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]  # The header is `<id> blob <size>`.
            if not size.isdigit():
                raise Conflict(f"{self.git_dir} lacks the object {blob}. Run `git fsck` there.")
            contents.append(output[start : start + int(size)])
            position = start + int(size) + 1
        return contents

    def _names(self, section: str) -> set[str]:
        """Returns each NAME for which there is a setting `section.NAME.key`."""
        keys = (key.split(".") for key in self.config if key.startswith(f"{section}."))
        return {".".join(parts[1:-1]) for parts in keys if len(parts) > 2}


def locate(checkout: Path) -> tuple[Path, Path]:
    """Returns the git dir of one of the user's checkouts, and the one that all of them share."""
    if not os.path.lexists(checkout / ".git"):
        raise Conflict(
            f"{checkout} is not a git repository, and a build needs one. "
            "Run `git init` there, and commit the project's files."
        )
    command = [git_program(), "rev-parse", "--git-dir", "--git-common-dir"]
    # Or a damaged `.git` would pass for that of a folder above.
    ceiling = {"GIT_CEILING_DIRECTORIES": str(checkout.parent)}
    result = run_program(command, checkout, clean_environment() | ceiling)
    if result.returncode:
        raise Conflict(f"git cannot open {checkout}: {complaint(result)}\nFix that, and try again.")
    own, common = os.fsdecode(result.stdout).split("\n")[:2]
    return (checkout / own).resolve(), (checkout / common).resolve()


def git_program() -> str:
    """Returns the path of git. Raises Conflict if it is missing or too old."""
    return _checked_git(os.environ.get("PATH", ""))


@functools.cache
def _checked_git(_search_path: str) -> str:
    program = processes.find_program("git")
    version = program and processes.program_version(program)
    if not program or not version:
        raise Conflict(f"A build needs git. Install git {_MIN_VERSION} or later.")
    if version < _MIN_VERSION:
        raise Conflict(
            f"A build needs git {_MIN_VERSION} or later, and {program} is {version}. Update git."
        )
    return program


def clean_environment() -> dict[str, str]:
    """Returns our environment without what would send git elsewhere, or let it ask."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or _USERS_VARIABLES.fullmatch(name)
    }
    # A relative folder on PATH would let a work tree supply `git-lfs`, and so would Windows.
    variables["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    variables["NoDefaultCurrentDirectoryInExePath"] = "1"
    # Some of git's messages are read, so they are in English.
    return (
        variables | _NO_PROMPTS | {"GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en", MARK_VARIABLE: "1"}
    )


def run_program(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    stdin: bytes = b"",
    when_slow: Callable[[], None] | None = None,
) -> CompletedProcess[bytes]:
    """Runs a program to its end, with no terminal to ask on.

    It has its own process group and no pipe to us, so it finishes its step if we are killed.
    What it leaves running is meant to stay, such as git's credential cache or a repack.
    """
    with (
        explaining_os_errors(),
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(stdin)
        given.seek(0)
        process = processes.start_in_own_group(
            command, cwd=folder, env=env, stdin=given, stdout=output, stderr=errors
        )
        while when_slow and process.poll() is None:
            try:
                process.wait(_SLOW_SECONDS)
            except TimeoutExpired:
                when_slow()
        code = process.wait()
        output.seek(0)
        errors.seek(0)
        return CompletedProcess(command, code, output.read(), errors.read())


def complaint(result: CompletedProcess[bytes]) -> str:
    """Returns what a failed program said, fit to be shown."""
    text = (result.stderr or result.stdout).decode(errors="replace").strip()
    text = printable(without_password(text.replace("\r", "")))
    return cut(text, _MAX_COMPLAINT) or f"It ended with code {result.returncode}."


def split_records(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join_records(records: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(record) + b"\0" for record in records)


@contextmanager
def explaining_os_errors() -> Iterator[None]:
    """Turns an OSError into an error that names the path and the remedy. Also a decorator."""
    try:
        yield
    except OSError as error:
        raise error_from_os_error(error) from error
