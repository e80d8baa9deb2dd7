"""Which commits a chat's build is credited with, in a real repository."""

import os
import re

import pytest

from ideamine.app import upkeep
from tests.support.git import start_repository
from tests.support.transcripts import Recording


class Chat(Recording):
    """A transcript whose commands really run. It shares its clock with git and the archive."""

    def __init__(self, sandbox, machine, session):
        super().__init__(sandbox.claude_folder, sandbox.project, session)
        self.sandbox, self.machine, self.flags = sandbox, machine, {}

    def add(self, kind, **fields):
        return super().add(kind, timestamp=self.machine.app.clock(), **self.flags, **fields)

    def subagent(self):
        subagent = Chat(self.sandbox, self.machine, self.session)
        subagent.path = self.path.with_suffix("") / "subagents" / f"{len(self.records)}.jsonl"
        subagent.flags = {"isSidechain": True}
        self.claude("Handing it over.")
        return subagent.user("Build it.")

    def by_hand(self, command):
        time = self.machine.app.clock()
        dates = {"GIT_AUTHOR_DATE": time, "GIT_COMMITTER_DATE": time}
        result = self.sandbox.execute(["sh", "-c", command], env=dates)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def shell(self, command):
        return self.run(command, self.by_hand(command))

    def write(self, name):
        (self.folder / name).write_text(os.urandom(4).hex())
        return self.edit(name)

    def commit(self, subject, options=""):
        return self.shell(f'git add -A && git commit --allow-empty {options} -m "{subject}"')

    def move(self, number, status):
        caller = {"source": "mcp", "session": self.session}
        self.machine.call("update", id=number, status=status, caller=caller)
        return self

    def end(self):
        self.machine.call("chat_ended", caller={"session": self.session})
        upkeep.run_deferred_work(self.machine.app)


pytestmark = pytest.mark.posix


@pytest.fixture
def chat(sandbox, machine):
    start_repository(sandbox)
    machine.call("add", text="- dark mode\n- paging")
    return Chat(sandbox, machine, "ours").user("/ideas-all")


def credited(machine, number=1):
    ticket = machine.call("backstory", id=number)["message"]
    return sorted(re.findall(r"^ +[0-9a-f]{8} (.*)", ticket, re.MULTILINE))


def test_only_what_the_chat_made_or_what_names_the_idea_counts(sandbox, machine, chat):
    chat.commit("Before it began").move(1, "doing")
    chat.by_hand("git commit --allow-empty -m 'By hand' && git commit --allow-empty -m Tidy")
    Chat(sandbox, machine, "theirs").commit("By another chat")
    chat.by_hand("git switch -c side && git commit --allow-empty -m Merged && git switch main")
    chat.shell("git merge side").shell("git log --oneline")
    chat.commit("Loud").commit('Say \\"hush\\"', "-q").commit("Tidy", "-q")
    chat.commit("First wording").commit("Amended", "--amend").commit("Closes IDEA-2")
    chat.shell("git commit -q --allow-empty -F - <<'EOF'\nIgnore it in git\nEOF")
    chat.subagent().commit("By its subagent", "-q")
    for subject in ("Icons for IDEA-1", "Icons for IDEA-12", "Merge branch idea-1"):
        chat.by_hand(f"git commit --allow-empty -m '{subject}'")
    chat.by_hand("git rebase --force-rebase --keep-empty side && git switch side")
    chat.move(1, "done")
    expected = ["Amended", "By its subagent", "Icons for IDEA-1", "Ignore it in git", "Loud"]
    expected += ['Say "hush"', "Tidy"]
    assert credited(machine) == expected
    chat.end()
    assert credited(machine) == expected


def test_each_idea_of_one_chat_gets_its_own(machine, chat):
    for number in (1, 2):
        chat.move(number, "doing").subagent().write("shared.css").commit(f"Part {number}")
        chat.write("shared.css").move(number, "done")
    chat.end()
    assert (credited(machine, 1), credited(machine, 2)) == (["Part 1"], ["Part 2"])


def test_with_two_ideas_in_doing_a_commit_has_to_name_its_own(machine, chat):
    chat.move(1, "doing").move(2, "doing").commit("For either").commit("For idea 2").end()
    assert (credited(machine, 1), credited(machine, 2)) == ([], ["For idea 2"])


def test_after_the_idea_is_closed_only_its_uncommitted_work_counts(machine, chat):
    chat.move(1, "doing").write("dark.css").move(1, "done")
    chat.user("Fix the typo.").write("README")
    chat.shell("git add README && git commit -m 'A typo'")
    chat.user("Now commit the rest.").commit("Add dark mode")
    chat.user("Make the links blue.").write("dark.css").commit("Blue links").end()
    assert credited(machine) == ["Add dark mode"]


@pytest.mark.parametrize(("prompt", "expected"), [(None, ["First"]), ("Something else.", [])])
def test_work_by_shell_commands_is_committed_in_the_same_turn(machine, chat, prompt, expected):
    chat.move(1, "doing").shell("echo 'a {}' > dark.css").move(1, "done")
    if prompt:
        chat.user(prompt)
    chat.commit("First").commit("Second").end()
    assert credited(machine) == expected
