import re
import shlex

import pytest

from ideamine.cli.topics import TOPICS, commands_by_topic
from tests.support.sandbox import REPOSITORY


def listed(text):
    return re.findall(r"(?m)^  ([a-z][a-z-]*)  ", text)


def test_help_opens_with_a_dozen_commands_and_leads_to_every_other(sandbox):
    overview = sandbox.run("--help").stdout
    everyday, topics = overview.split("ideamine help TOPIC")
    assert len(listed(everyday)) == 12
    assert listed(topics) == [*TOPICS, "all"]
    assert sandbox.run("help").stdout == overview

    every = [
        name
        for commands in commands_by_topic().values()
        for name, command in commands.items()
        if not command.hidden
    ]
    by_topic = [name for topic in TOPICS for name in listed(sandbox.run("help", topic).stdout)]
    assert by_topic == listed(sandbox.run("help", "all").stdout) == every


def test_help_explains_a_command_or_names_the_topics(sandbox):
    assert (
        sandbox.run("help", "runs", "show").stdout == sandbox.run("runs", "show", "--help").stdout
    )
    assert "The topics are ideas," in sandbox.run("help", "add", "more", check=False).stderr
    for typed, meant in (("triage", "sort"), ("councils", "council"), ("idea", "ideas")):
        assert f"Did you mean {meant!r}?" in sandbox.run("help", typed, check=False).stderr


@pytest.mark.posix
def test_the_manuals_line_makes_bash_complete_commands_options_and_paths(sandbox):
    program = sandbox.root / "tmp" / "ideamine"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(sandbox.command())} "$@"\n')
    program.chmod(0o755)
    manual = (REPOSITORY / "docs" / "installing.md").read_text(encoding="utf-8")
    (line,) = re.findall(r"`(eval .*bash_source.*?)`", manual)
    script = f"""
        PATH={program.parent}:$PATH
        {line}
        compopt() {{ COMPREPLY=("$2"); }}  # It works only while Tab is being handled.
        tab() {{
            COMP_WORDS=(ideamine "$@") COMP_CWORD=$# COMPREPLY=()
            _ideamine_completion ideamine
            echo "${{COMPREPLY[*]}}"
        }}
        tab sn; tab edit 3 --du; tab help co; tab import ideas ''; tab add --project ''
        tab nonsense ''
    """
    result = sandbox.execute(["bash", "-c", script])
    assert result.stdout.splitlines()[:5] == ["snooze", "--due", "council", "default", "dirnames"]
    assert result.stderr == ""
