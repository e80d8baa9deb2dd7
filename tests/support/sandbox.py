"""A throwaway machine account: its own HOME, its own IDEAMINE_HOME and a clean environment."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from ideamine.base.files import retry_if_in_use
from tests.support import measuring

REPOSITORY = Path(__file__).resolve().parents[2]
SAMPLE_IDEAS = REPOSITORY / "tests" / "samples" / "ideas.json"
TOOLS = REPOSITORY / ".tools"
PINNED_CLAUDE = TOOLS / "node_modules" / ".bin" / "claude"
PINNED_CODEX = PINNED_CLAUDE.with_name("codex")
EMBEDDING_MODEL = TOOLS / "models" / "all-MiniLM-L6-v2"
RERANKER = EMBEDDING_MODEL.with_name("ms-marco-MiniLM-L6-v2")
IS_WINDOWS = sys.platform == "win32"
IDEAMINE = Path(sysconfig.get_path("scripts"), "ideamine.exe" if IS_WINDOWS else "ideamine")
# Windows runs no program without these, and conda's Python finds its libraries on PATH.
_OF_WINDOWS = {
    name: value
    for name, value in os.environ.items()
    if name in ("SYSTEMROOT", "PATH", "PATHEXT", "USERNAME") or name.startswith("WINE")
}
_STATE = {"win32": "AppData", "darwin": "Library/*"}.get(sys.platform, ".local/state")
_USERS_PATH = f"{os.environ['PATH']}:/usr/sbin"
_LONGEST_COMMAND_SECONDS = 120
COMMON_ENVIRONMENT = measuring.ENVIRONMENT | {
    "HF_HUB_OFFLINE": "1",
    # Shared, since each account would spend seconds on compiling the secret detector's rules.
    "KF_RULE_CACHE_DIR": str(REPOSITORY / "build" / "secret-rules"),
    "PATH": f"{IDEAMINE.parent}:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
}


def tool(name):
    """The path of a program that a test needs. A missing one fails the test."""
    found = shutil.which(name, path=_USERS_PATH)
    assert found, f"{name} is not installed. Run `python packaging/dev.py test`."
    return found


def wait_until(condition, what="the condition", seconds=30):
    """The first true value of `condition()`. The limit only keeps a failure from hanging."""
    deadline, pause = time.monotonic() + seconds, 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause := min(pause * 1.5, 0.1))  # A long wait leaves the cores to others.
    return value


class Sandbox:
    """With a `ForkServer`, `run`, `launch` and `serve` fork `ideamine`, and its helpers are forks.

    `execute` and `start` always start their own command for real.
    """

    def __init__(self, root, forks=None):
        self.root = Path(root)
        self._forks = forks
        self.user = self.root / "Zoë's home"
        self.home = self.user / "ideamine data"
        self.project = self.user / "shop"
        self.claude_folder = self.user / ".claude"
        self.project.mkdir(parents=True)
        (self.root / "tmp").mkdir()
        self.env = COMMON_ENVIRONMENT | {
            "HOME": str(self.user),
            "IDEAMINE_HOME": str(self.home),
            "IDEAMINE_SERVE_PORT": "0",
            "IDEAMINE_CLAUDE_BIN": str(PINNED_CLAUDE),
            "IDEAMINE_CODEX_BIN": str(PINNED_CODEX),
            "TMPDIR": str(self.root / "tmp"),
            "BROWSER": "true",
        }
        if IS_WINDOWS:
            own = {"USERPROFILE": self.user, "TEMP": self.root / "tmp"}
            own |= {f"{kind}APPDATA": self.user / "AppData" / kind for kind in ("", "LOCAL")}
            own |= {
                f"WIN_PD_OVERRIDE_{kind}APPDATA": self.user / "AppData" for kind in ("", "LOCAL_")
            }
            own["IDEAMINE_CLAUDE_BIN"] = "not-for-windows"
            self.env |= _OF_WINDOWS | {name: str(path) for name, path in own.items()}
        self._processes, self._others = [], []

    def other_account(self, name):
        """As on another machine. It ends with this one."""
        self._others.append(Sandbox(self.root / name, self._forks))
        return self._others[-1]

    def run(self, *arguments, stdin=b"", cwd=None, env=None, check=True):
        """Run `ideamine` to its end."""
        if self.can_fork(env):
            options = {"env": self._environment(env), "cwd": cwd or self.project}
            options |= {"stdin": _as_bytes(stdin), "timeout": _LONGEST_COMMAND_SECONDS}
            result = _as_text(self._forks.run(arguments, **options))
        else:
            result = self.execute([IDEAMINE, *arguments], stdin=stdin, cwd=cwd, env=env)
        assert not check or result.returncode == 0, result.stderr
        return result

    def execute(self, command, *, stdin=b"", cwd=None, env=None):
        result = subprocess.run(
            [str(word) for word in command],
            input=_as_bytes(stdin),
            capture_output=True,
            cwd=cwd or self.project,
            env=self._environment(env),
            timeout=_LONGEST_COMMAND_SECONDS,
            check=False,
        )
        return _as_text(result)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def ideas(self):
        """Every idea, by number."""
        return {idea["id"]: idea for idea in self.json("ls", "-a")["ideas"]}

    def add_model(self):
        """As if both had been downloaded. Without this, search goes by words alone."""
        (models := self.home / "models").mkdir(parents=True, exist_ok=True)
        for model in (EMBEDDING_MODEL, RERANKER):
            (models / model.name).symlink_to(model)

    def add_samples(self):
        self.home.mkdir(exist_ok=True)
        shutil.copy(SAMPLE_IDEAS, self.home)

    def start(self, command, *, env=None, **options):
        """Start a process that ends with the sandbox at the latest."""
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=self.project,
            env=self._environment(env),
            **{"stdin": subprocess.DEVNULL, **options},
        )
        self._processes.append(process)
        return process

    def launch(self, *arguments, env=None, **outputs):
        """Start `ideamine`, and do not wait for it. `stdout` and `stderr` take open files."""
        if not self.can_fork(env):
            return self.start([IDEAMINE, *arguments], env=env, **outputs)
        fork = self._forks.start(arguments, env=self._environment(env), cwd=self.project, **outputs)
        self._processes.append(fork)
        return fork

    def serve(self, *arguments, env=None):
        return self.await_owner(self.launch("serve", *arguments, env=env))

    def command(self):
        """What another program is to run for `ideamine`."""
        return self._forks.command() if self.can_fork() else [str(IDEAMINE)]

    def can_fork(self, env=None):
        return self._forks and self._forks.suits(self.env | (env or {}))

    def _environment(self, env):
        return self.env | (env or {}) | (self._forks.variables() if self.can_fork(env) else {})

    def await_owner(self, process):
        """The server of a process that was started as the owner, once it is up."""

        def address():
            assert process.poll() is None, "the app ended before it served"
            # On Windows the command is a launcher, and the app its child.
            family = [process, *psutil.Process(process.pid).children(recursive=True)]
            return (owner := self.owner()) and owner["pid"] in [p.pid for p in family] and owner

        return Server(process, wait_until(address, "the app to start"))

    def owner(self):
        """The content of owner.json, wherever this account keeps it."""
        for path in (self.home / "owner.json", *self.user.glob(f"{_STATE}/*/*/owner.json")):
            with suppress(FileNotFoundError):
                return json.loads(retry_if_in_use(path.read_text))
        return None

    def hook_command(self):
        """What Claude Code would run, after `ideamine install`."""
        plugin = self.claude_folder / "skills" / "ideamine"
        hooks = json.loads((plugin / "hooks" / "hooks.json").read_text())
        (hook,) = hooks["hooks"]["UserPromptSubmit"][0]["hooks"]
        words = [hook["command"], *hook["args"]]
        return [word.replace("${CLAUDE_PLUGIN_ROOT}", str(plugin)) for word in words]

    def payload(self, prompt, cwd=None, session="chat-1"):
        event = {"session_id": session, "cwd": str(cwd or self.project), "prompt": prompt}
        return json.dumps({**event, "hook_event_name": "UserPromptSubmit"}, ensure_ascii=False)

    def hook(self, payload, env=None):
        """The installed hook's answer, or None."""
        command = self.hook_command()
        if measuring.IS_ON:
            command[:4] = measuring.HOOK
        result = self.execute(command, stdin=payload, env=env)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout) if result.stdout else None

    def prompt(self, prompt, *, cwd=None, env=None):
        """The hook's reply to a prompt, or None if it lets the prompt through."""
        answer = self.hook(self.payload(prompt, cwd), env)
        return answer and answer["reason"]

    def processes(self):
        """Every live process of this account."""
        # To the system, a fork still has the environment of its server.
        started = {process.pid for process in self._processes if process.poll() is None}
        found, seen = [], set()
        # Again and again, since a process may start another and end while we look.
        while unseen := set(psutil.pids()) - seen:
            seen |= unseen
            for pid in unseen:
                with suppress(psutil.Error):
                    process = psutil.Process(pid)
                    if pid in started or process.environ().get("HOME") == str(self.user):
                        found.append(process)
        return found

    def close(self):
        for other in self._others:
            other.close()
        if measuring.IS_ON:
            measuring.let_save(self.processes())
        for each in self.processes():
            with suppress(psutil.Error):
                for process in (*each.children(recursive=True), each):
                    with suppress(psutil.Error):
                        process.kill()
        for process in self._processes:
            process.wait()


def _as_bytes(stdin):
    return stdin.encode() if isinstance(stdin, str) else stdin


def _as_text(result):
    result.stdout, result.stderr = (
        each.decode().replace(os.linesep, "\n") for each in (result.stdout, result.stderr)
    )
    return result


class Server:
    def __init__(self, process, address):
        self.process, self._pid = process, address["pid"]
        self.port, self.token = address["port"], address["token"]
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=120)

    def kill(self):
        psutil.Process(self._pid).kill()
        self.process.wait()

    def post(self, operation, /, **arguments):
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.http.post(f"/api/{operation}", json=arguments, headers=headers)

    def call(self, operation, /, **arguments):
        reply = self.post(operation, **arguments).json()
        assert reply["ok"], reply
        return reply

    def idea(self, number):
        return self.call("ticket", id=number)["idea"]
