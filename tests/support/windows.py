"""A Windows account under Wine, on a desktop of the sandbox's own."""

import json
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

import windows_python
from build_installer import INSTALLER
from tests.support.sandbox import Server, wait_until
from wine import Wine

USER = "Zoë Añez"
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Windows:
    def __init__(self, sandbox, desktop):
        self._wine = Wine(sandbox.root / "wine", USER)
        self._wine.create(windows_python.PYTHON)
        self.env = self._wine.env | {"DISPLAY": desktop.name, "HF_HUB_OFFLINE": "1"}
        self.env["IDEAMINE_SERVE_PORT"] = "0"
        self.user = self._wine.drive_c / "users" / USER
        self.home = self.user / ".ideamine"
        self.folder = self.user / "AppData/Local/Programs/ideamine"
        self.plugin = self.user / ".claude/skills/ideamine"
        self.cli, self.tray = (
            self.folder / "app" / f"{n}.exe" for n in ("ideamine", "ideamine-tray")
        )
        # Or Wine would start anew for each command, and its services would hold our pipes.
        subprocess.run(["wineserver", "-p"], env=self.env, check=True, **QUIET)
        self.start("cmd", "/c", "exit").wait()

    def close(self):
        self._wine.shut_down()

    def start(self, *command, **options):
        words = [*self._wine.launcher, *map(str, command)]
        return subprocess.Popen(words, env=self.env, cwd=self.user, **QUIET | options)

    def run(self, *command, stdin="", seconds=120, stderr=subprocess.STDOUT):
        """Its exit code, and what it printed."""
        process = self.start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr)
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        said, _ = process.communicate(data, timeout=seconds)
        return process.returncode, said.decode(errors="replace").replace("\r\n", "\n")

    def install(self, *switches, installer=INSTALLER):
        return self.start(installer, "/S", *switches).wait(300)

    def ideamine(self, *arguments):
        status, said = self.run(self.cli, *arguments)
        assert status == 0, said
        return said

    def as_windows_sees(self, path):
        return "C:\\" + str(path.relative_to(self._wine.drive_c)).replace("/", "\\")

    def hook_command(self):
        (hook,) = self._plugin_file("hooks/hooks.json")["hooks"]["UserPromptSubmit"][0]["hooks"]
        root = self.as_windows_sees(self.plugin)
        return [
            word.replace("${CLAUDE_PLUGIN_ROOT}", root) for word in (hook["command"], *hook["args"])
        ]

    def mcp_command(self):
        server = self._plugin_file(".mcp.json")["mcpServers"]["ideamine"]
        return [server["command"], *server["args"]]

    def start_mcp_server(self):
        server = self.start(*self.mcp_command(), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        client = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "a", "version": "1"},
        }
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}
        server.stdin.write(json.dumps(request).encode() + b"\n"), server.stdin.flush()
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "ideamine"
        return server

    def upgrade_while_typing(self):
        """Runs the installer while a chat sends prompts. Gives the ideas that were answered."""
        hook, is_over, replies = self.hook_command(), threading.Event(), []

        def keep_typing():
            while not is_over.is_set():
                for prompt in ("hello", f"/idea during the upgrade {len(replies)}"):
                    # The hook may start the app, to which Wine passes stderr whatever is asked.
                    reply = self.run(*hook, stdin=self.payload(prompt), stderr=subprocess.DEVNULL)
                    replies.append((prompt, *reply))

        with ThreadPoolExecutor() as threads:
            typing = threads.submit(keep_typing)
            try:
                assert self.install() == 0
            finally:
                is_over.set()
        typing.result()
        ordinary = [(status, said) for text, status, said in replies if text == "hello"]
        assert not any(status == 2 or "block" in said for status, said in ordinary)
        answered = {text.removeprefix("/idea ") for text, _, said in replies if "block" in said}
        assert answered
        return answered

    def payload(self, prompt):
        event = {"prompt": prompt, "cwd": self.as_windows_sees(self.user), "session_id": "chat"}
        return json.dumps(event, ensure_ascii=False)

    def prompt(self, prompt):
        """The installed hook's reply, or None if it lets the prompt through."""
        status, said = self.run(*self.hook_command(), stdin=self.payload(prompt))
        assert status == 0, said
        return json.loads(said)["reason"] if said else None

    def owner(self):
        with suppress(FileNotFoundError, ValueError):
            return json.loads((self.home / "owner.json").read_text())
        return None

    def server(self):
        return Server(None, wait_until(self.owner, "the app to start", seconds=60))

    def registry(self, key):
        """The values of a key under HKEY_CURRENT_USER."""
        exported = self.user / "exported.reg"
        exported.unlink(missing_ok=True)
        self.run("reg", "export", f"HKCU\\{key}", self.as_windows_sees(exported))
        text = exported.read_text("utf-16").replace("\\\n  ", "") if exported.exists() else ""
        return {name: _value(value) for name, value in re.findall(r'^"(\w+)"=(.*)$', text, re.M)}

    def our_processes(self):
        return [
            process.info["name"]
            for process in psutil.process_iter(["name", "environ", "status"])
            if process.info["name"].startswith("ideamine")
            and (process.info["environ"] or {}).get("WINEPREFIX") == self.env["WINEPREFIX"]
        ]

    def _plugin_file(self, name):
        return json.loads((self.plugin / name).read_text())


def _value(exported):
    kind, _, digits = exported.partition(":")
    if kind == "hex(2)":
        return bytes.fromhex(digits.replace(",", "")).decode("utf-16").rstrip("\0")
    return int(digits, 16) if kind == "dword" else json.loads(exported)
