"""A repository whose ideas are built unattended, by the pinned Claude Code and a scripted model."""

import os

import psutil

from ideamine.builds.children import MARK_VARIABLE
from tests.support.builder import Script
from tests.support.claude import Claude
from tests.support.git import git, start_repository
from tests.support.sandbox import REPOSITORY, wait_until

CHECK = "grep -qx hello greeting.txt || { echo 'greeting.txt lacks hello'; exit 1; }"


class Workshop:
    def __init__(self, sandbox, model, check=CHECK):
        self.sandbox = sandbox
        Claude(sandbox, model)
        self.script = Script(model)
        if not (sandbox.project / ".git").exists():
            (sandbox.project / "README.md").write_text("A shop.\n")
        start_repository(sandbox)
        if check:
            sandbox.run("builds", "setup", "--check", check)

    def add(self, text, model="haiku"):
        """An idea whose model the user has chosen, so that it needs no triage. Gives its number."""
        number = self.sandbox.json("add", text)["ideas"][0]["id"]
        if model:
            self.sandbox.run("model", str(number), model)
        return number

    def build(self, number=1):
        (build,) = self.sandbox.json("build", str(number), "--wait")["builds"]
        return build

    def retry(self, number, *note):
        (build,) = self.sandbox.json("builds", "retry", str(number), *note, "--wait")["builds"]
        return build

    def show(self, number=1):
        return self.sandbox.json("builds", "show", str(number))

    def states(self):
        return {build["idea"]: build["state"] for build in self.sandbox.json("builds")["builds"]}

    def await_state(self, number, state):
        wait_until(lambda: self.states().get(number) == state, f"#{number} to be {state}", 60)

    def lane(self, number=1):
        return self.sandbox.ideas()[number]["lane"]

    def calls(self):
        """The ledger, the oldest first."""
        return self.sandbox.json("usage")["calls"][::-1]

    def git(self, *arguments, **options):
        return git(self.sandbox, *arguments, **options)

    def workers(self):
        """The processes that hold a slot."""
        folder = self.sandbox.home / "builds"
        locks = {lock.stat().st_ino for lock in folder.glob("slot-*.lock")}
        with open("/proc/locks") as table:
            rows = [line.split() for line in table if "->" not in line]
        return [psutil.Process(int(row[4])) for row in rows if int(row[5].split(":")[2]) in locks]

    def programs(self):
        """The processes that builds have started."""
        return [each for each in self.sandbox.processes() if _has_mark(each)]

    def checkout(self):
        """Every byte of the user's that a build must leave alone."""
        project = self.sandbox.project
        ours = (".git/objects/", ".git/worktrees/", "refs/heads/ideamine/")
        files = {}
        for folder, _, names in os.walk(project):
            for path in (os.path.join(folder, name) for name in names):
                if not any(part in path for part in ours):
                    with open(path, "rb") as file:
                        files[os.path.relpath(path, project)] = file.read()
        return files


def clone_this_repository(sandbox):
    """Makes the sandbox's project a clone with one branch, `main`, whatever is checked out here."""
    git(sandbox, "clone", "--quiet", REPOSITORY, sandbox.project)
    git(sandbox, "switch", "--quiet", "-C", "main")
    git(sandbox, "remote", "remove", "origin")


def _has_mark(process):
    try:
        return MARK_VARIABLE in process.environ()
    except psutil.Error:
        return False
