"""The pinned Claude Code in a sandbox, talking to the mock model."""

import json
import shlex
import time

from tests.support.judge import use_environment
from tests.support.sandbox import PINNED_CLAUDE, tool, wait_until

_KEY = "sk-ant-not-a-real-key-0000000000000000"


class Claude:
    def __init__(self, sandbox, model):
        assert PINNED_CLAUDE.exists(), "Run `python packaging/dev.py test` to install Claude Code."
        self._sandbox = sandbox
        use_environment(
            sandbox,
            ANTHROPIC_BASE_URL=model.url,
            ANTHROPIC_API_KEY=_KEY,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            CLAUDE_CODE_TMPDIR=sandbox.env["TMPDIR"],
            SHELL="/bin/bash",
            TERM="xterm-256color",
        )

    def run(self, *arguments, stdin=""):
        result = self._sandbox.execute([PINNED_CLAUDE, *arguments], stdin=stdin)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def ask(self, prompt, *options):
        """One `claude -p` turn."""
        return json.loads(self.run("-p", "--output-format", "json", *options, stdin=prompt))

    def open_terminal(self, command=(PINNED_CLAUDE,), options=()):
        self.answer_first_start()
        terminal = Terminal(self._sandbox, [*command, *options])
        terminal.wait_for("❯")
        return terminal

    def answer_first_start(self):
        first_start_answered = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [_KEY[-20:]], "rejected": []},
            "projects": {str(self._sandbox.project): {"hasTrustDialogAccepted": True}},
        }
        (self._sandbox.user / ".claude.json").write_text(json.dumps(first_start_answered))


class Terminal:
    """A program in a private tmux, whose server ends with the sandbox."""

    def __init__(self, sandbox, command):
        self._sandbox = sandbox
        socket = sandbox.root / "tmux"
        self._tmux = [tool("tmux"), "-u", "-f", "/dev/null", "-S", socket]
        sandbox.start([*self._tmux, "-D"])
        wait_until(socket.exists, "tmux to start")
        self._send("new-session", "-d", "-x", "120", "-y", "150", shlex.join(map(str, command)))

    def screen(self):
        lines = self._send("capture-pane", "-p", "-J", "-S", "-500").splitlines()
        return "\n".join(line.rstrip() for line in lines if line.strip())

    def wait_for(self, text):
        try:
            wait_until(lambda: text in self.screen(), repr(text), seconds=30)
        except AssertionError as error:
            raise AssertionError(f"{error} on:\n{self.screen().strip()}") from None

    def await_empty_input(self):
        """Of the lines that start with ❯, only the input's goes on with a no-break space."""
        wait_until(lambda: "❯\xa0/" not in self.screen(), "the last command to leave the input")

    def type(self, text):
        time.sleep(0.2)  # No user types sooner after a reply.
        self.await_empty_input()
        self._send("send-keys", "-l", text)

    def paste(self, text):
        self._send("load-buffer", "-", stdin=text)
        self._send("paste-buffer", "-p")

    def submit(self, line):
        self.type(line)
        # An Enter that arrives along with the text would count as part of a paste.
        self.wait_for(line)
        self.enter()

    def choose_next(self):
        """Takes the second answer of a dialogue."""

        def is_chosen():
            self._send("send-keys", "Down")  # It ignores keys for a moment after it has appeared.
            time.sleep(0.3)
            return "❯ Yes" in self.screen()

        wait_until(is_chosen, "the second answer")
        self.enter()

    def enter(self):
        self._send("send-keys", "Enter")

    def _send(self, *arguments, stdin=""):
        result = self._sandbox.execute([*self._tmux, *arguments], stdin=stdin)
        assert result.returncode == 0, result.stderr
        return result.stdout
