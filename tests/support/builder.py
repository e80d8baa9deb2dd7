"""A scripted model for builds, which works through Claude Code and through Codex.

    script = Script(model)
    script.on("Add a greeting", write("a.txt", "hello"), shell("ls"), report(summary="Added."))

A turn follows the script whose words its prompt holds, one step for each request. A step is a
function of the request. Triage is answered too, with `script.triage`.
"""

import json
import re
import shlex
import threading
from pathlib import Path

from tests.support import mock_model
from tests.support.judge import judging, shaped, use_environment
from tests.support.mock_model import codex_script, strings_in, text, tool_call
from tests.support.sandbox import wait_until

# 1 January 2100.
FAR_RESET = 4102444800
# A step that is never released must not outlive the test run.
_LONGEST_HANG_SECONDS = 120
_CODEX_CALLS = ("custom_tool_call", "function_call")


class Script:
    def __init__(self, model):
        self.triage = judging()
        """Answers each request that is not a build's."""
        self.requests = []
        """The builds' requests."""
        self._scripts = []
        model.respond = self._respond

    def on(self, words, *steps):
        """Of the scripts that fit a prompt, the one that was given last is followed.

        A turn that has run out of steps, or has no script, ends with a text and no report.
        """
        self._scripts.insert(0, (words, steps))

    @property
    def prompts(self):
        """The prompt of each turn so far."""
        return [latest_prompt(request) for request in self.requests if not tool_results(request)]

    @property
    def results(self):
        """What the tools have answered in the latest turn."""
        return tool_results(self.requests[-1])

    def _respond(self, request):
        if not _is_of_a_build(request):
            return self.triage(request)
        self.requests.append(request)
        prompt, done = latest_prompt(request), len(tool_results(request))
        steps = next((steps for words, steps in self._scripts if words in prompt), ())
        if done < len(steps):
            return steps[done](request)
        return None


def write(path, content):
    """With the file tool. Claude Code's wants a file that exists to be read first."""

    def step(request):
        if is_codex(request):
            lines = "".join(f"+{line}\n" for line in content.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch"
            return codex_call("apply_patch", patch)
        return tool_call("Write", file_path=str(worktree_of(request) / path), content=content)

    return step


def read(path):
    """With the file tool. Codex has none, and uses its shell."""

    def step(request):
        if is_codex(request):
            return shell(f"cat {shlex.quote(str(path))}")(request)
        return tool_call("Read", file_path=str(worktree_of(request) / path))

    return step


def shell(command):
    def step(request):
        if is_codex(request):
            return codex_call("exec_command", {"cmd": command, "yield_time_ms": 30_000})
        return tool_call("Bash", command=command)

    return step


def report(outcome="done", summary="Built it.", question="", learned=""):
    """Ends the turn."""
    parts = {"outcome": outcome, "summary": summary, "question": question, "learned": learned}
    return lambda request: shaped(request, **parts)


def say(words):
    """Ends the turn with no report."""
    return lambda request: text(words)


def refuse(status, message="Refused."):
    return lambda request: mock_model.refusal(status, message)


def use_subscription(sandbox):
    """Logs Claude Code in without the API key, with which it knows of no usage limits."""
    use_environment(sandbox, CLAUDE_CODE_OAUTH_TOKEN="a-subscription", IDEAMINE_USE_API_KEY="off")


def usage_limit(resets=FAR_RESET):
    """`resets` is in seconds since 1970. Claude Code needs `use_subscription` to see it."""

    def step(request):
        if is_codex(request):
            return mock_model.refusal(429, "Limit.", type="usage_limit_reached", resets_at=resets)
        limit = {"status": "rejected", "reset": str(resets), "representative-claim": "five_hour"}
        headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
        return mock_model.refusal(429, "Limit.", headers, type="rate_limit_error")

    return step


class Hang:
    """A step that does not answer until it is released, and then takes the step `then`."""

    def __init__(self, then=None):
        self._then = then or report()
        self._reached, self._released = threading.Event(), threading.Event()

    def __call__(self, request):
        self._reached.set()
        self._released.wait(_LONGEST_HANG_SECONDS)
        return self._then(request)

    def wait_until_reached(self):
        wait_until(self._reached.is_set, "the model to reach the step that hangs", seconds=60)

    def release(self):
        self._released.set()


def codex_call(tool, argument):
    return codex_script(f"text(await tools.{tool}({json.dumps(argument)}))")


def is_codex(request):
    return request.path.endswith("/responses")


def worktree_of(request):
    pattern = r"<cwd>(.*)</cwd>" if is_codex(request) else r"(?i)working directory: (/.*)"
    return Path(re.findall(pattern, request.said)[-1].replace("&apos;", "'"))


def latest_prompt(request):
    return _latest_turn(request)[0]


def tool_results(request):
    """What the tools have answered since the latest prompt."""
    return _latest_turn(request)[1]


def _latest_turn(request):
    prompt, results = "", []
    for kind, content in _parts(request):
        if kind == "result":
            results.append(content)
        # The programs add notes of their own, in tags or brackets.
        elif not content.lstrip().startswith(("<", "[")):
            prompt, results = content, []
    return prompt, results


def _parts(request):
    """Each text of the user's, and each answer of a tool."""
    for message in request.get("input") or request["messages"]:
        if message.get("type", "").removesuffix("_output") in _CODEX_CALLS:
            if "output" in message:
                yield "result", _text_of(message["output"])
        elif message.get("role") == "user":
            content = message["content"]
            for block in [text(content)] if isinstance(content, str) else content:
                if block["type"] == "tool_result":
                    yield "result", _text_of(block.get("content", ""))
                else:
                    yield "text", block.get("text", "[]")


def _text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in content)


def _is_of_a_build(request):
    """Only a build asks for a report."""
    return "gave_up" in strings_in([request.get("tools"), request.get("text")])
