"""The Claude Code hook. `ideamine install` copies this file, which runs before every prompt by

    python -I -S hook.py HOME STATE_FOLDER FALLBACK_COMMAND...

It hands the prompt to the running app and prints the answer. Imports are most of its time, so
that path uses built-in modules only, not even `os`, and the rest is imported where it is needed.
It must always exit 0: Claude Code blocks the prompt on 2.
"""

import _socket
import sys

if sys.platform == "win32":
    import nt as system

    _CHOSEN_HOME = system.environ.get("IDEAMINE_HOME", "")
else:
    import posix as system

    _CHOSEN_HOME = system.environ.get(b"IDEAMINE_HOME", b"").decode(errors="surrogateescape")

NEEDING_THE_APP = ("watch", "sync_url", "vault_guard", "memory")
"""With one of these settings on, a prompt starts the app."""

_PROMPT_SECONDS = 1.0
_COMMAND_SECONDS = 3.0
_FALLBACK_SECONDS = 12.0


def run() -> None:
    try:
        _answer()
    finally:
        # Also after an exception, and without the interpreter's slow shutdown.
        system._exit(0)  # type: ignore[attr-defined, unused-ignore]


def _answer() -> None:
    payload = sys.stdin.buffer.read()
    home, state, *fallback = sys.argv[1:]
    if _CHOSEN_HOME not in ("", home):
        import os

        if (chosen := os.path.abspath(os.path.expanduser(os.environ["IDEAMINE_HOME"]))) != home:
            home = state = chosen
    change_id = system.urandom(16).hex()
    event, start_of_prompt = (
        _text_at(b"hook_event_name", payload),
        payload.partition(b'"prompt":')[2][:200],
    )
    may_be_command = b"/idea" in start_of_prompt.lower()
    # What these are told cannot wait for the next prompt.
    is_due_now = event == b"PreToolUse"
    if event == b"SessionStart":
        _note_the_chat(state, _text_at(b"session_id", payload))
        is_due_now = _may_be_on(home, "memory") or _exists(f"{state}/has-reminders")
    patience = _COMMAND_SECONDS if may_be_command or is_due_now else _PROMPT_SECONDS
    output = _ask_owner(state, payload, change_id, patience)
    if output is None and may_be_command:
        output = _without_owner(home, fallback, payload, change_id)
    elif output is None and is_due_now:
        output = _run(fallback, home, payload, change_id)
    sys.stdout.buffer.write(output or b"")
    sys.stdout.buffer.flush()
    if output is None:
        later = [*fallback, "--change-id", change_id, "--later"]
        _leave_the_rest_to_a_process(home, state, event == b"SessionEnd", later, payload)


def _exists(path: str) -> bool:
    return system.access(path, system.F_OK)


def _text_at(key: bytes, payload: bytes) -> bytes:
    return payload.partition(b'"%s":' % key)[2][:200].lstrip(b' "').partition(b'"')[0]


def _note_the_chat(state: str, session: bytes) -> None:
    """Claude Code's MCP servers outlive /clear, and are not told of the new chat."""
    import os

    try:
        if os.path.isdir(state):
            os.makedirs(folder := os.path.join(state, "chats"), 0o700, exist_ok=True)
            with open(os.path.join(folder, str(os.getppid())), "wb") as file:
                file.write(session)
    except OSError:
        return


def _ask_owner(state: str, payload: bytes, change_id: str, patience: float) -> bytes | None:
    try:
        if not _is_locked(f"{state}/owner.lock"):
            return None
        with open(f"{state}/owner.json", "rb") as file:
            # We wrote it, one key to a line, and importing json would double this script's time.
            pairs = (line.replace(b'"', b"").strip(b" ,\r\n").split(b": ") for line in file)
            owner = {pair[0]: pair[-1] for pair in pairs}
        connection = _socket.socket()
        connection.settimeout(patience)
        connection.connect(("127.0.0.1", int(owner[b"port"])))
        connection.sendall(
            b"POST /hook HTTP/1.0\r\nHost: 127.0.0.1:%s\r\nAuthorization: Bearer %s\r\n"
            b"X-Ideamine-Change: %s\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n%s"
            % (owner[b"port"], owner[b"token"], change_id.encode(), len(payload), payload)
        )
        response = b""
        while chunk := connection.recv(65536):
            response += chunk
        head, _, body = response.partition(b"\r\n\r\n")
        status, *headers = head.split(b"\r\n")
        # Only the owner knows the proof, and an owner that is killed midway sends too little.
        expected = {b"X-Ideamine-Proof: " + owner[b"proof"], b"Content-Length: %d" % len(body)}
        return body if b" 200 " in status and expected <= set(headers) else None
    except (OSError, ValueError, KeyError):
        return None


def _is_locked(path: str) -> bool:
    """After a crash the port may be a stranger's, who must not be sent the prompt."""
    with open(path, "rb") as lock:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
                msvcrt.locking(lock.fileno(), msvcrt.LK_UNLCK, 1)
            else:
                import fcntl

                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError:
            return True
    return False


def _without_owner(home: str, fallback: list[str], payload: bytes, change_id: str) -> bytes | None:
    import json

    event = json.loads(payload.decode("utf-8-sig", "replace"))
    is_prompt = event.get("hook_event_name", "UserPromptSubmit") == "UserPromptSubmit"
    if not (is_prompt and (command := slash_command(event["prompt"]))):
        return None
    name, text = command
    if name != "idea" or not text.strip():
        output = _run(fallback, home, payload, change_id)
        broken = "ideamine could not run. Run `ideamine doctor`, or install it again."
        if text.strip():
            broken += f"\nYou typed:\n/{name} {text}"
        is_question = name == "ideas" and text.strip()
        return output if output is not None or is_question else block(broken)
    try:
        _spool(home, change_id, text, event.get("cwd"), event.get("session_id"))
        last_resort = (
            "💡 Your idea is kept, and will be added when ideamine next runs. "
            "If you see this again, run `ideamine doctor`."
        )
    except OSError as error:
        last_resort = f"Not saved: {error}. Check the disk. Your idea was:\n{text}"
    return _run(fallback, home, payload, change_id) or block(last_resort)


def _spool(home: str, change_id: str, text: str, folder: object, session: object) -> None:
    import json
    import os
    from datetime import UTC, datetime

    capture = {
        "change_id": change_id,
        "text": text,
        "at": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "source": "hook",
        "folder": folder if isinstance(folder, str) else None,
        "session": session if isinstance(session, str) else None,
    }
    spool = os.path.join(home, "spool")
    os.makedirs(home, 0o700, exist_ok=True)
    os.makedirs(spool, 0o700, exist_ok=True)
    path = os.path.join(spool, change_id)
    with open(f"{path}.tmp", "w", encoding="ascii") as file:
        json.dump(capture, file)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.tmp", f"{path}.json")
    if sys.platform != "win32":
        os.fsync(os.open(spool, os.O_RDONLY))


def _run(fallback: list[str], home: str, payload: bytes, change_id: str) -> bytes | None:
    import os
    import subprocess

    try:
        return subprocess.run(
            [*fallback, "--change-id", change_id],
            input=payload,
            capture_output=True,
            env={**os.environ, "IDEAMINE_HOME": home},
            timeout=_FALLBACK_SECONDS,
            check=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
    except subprocess.TimeoutExpired as late:
        return late.stdout or None  # It answers first, and may have been slow with its chores.
    except (OSError, subprocess.SubprocessError):
        return None


def _leave_the_rest_to_a_process(
    home: str, state: str, is_an_end: bool, command: list[str], payload: bytes
) -> None:
    """It stores what the settings ask for, or starts the app. Most users need neither."""
    has_quit = _exists(f"{state}/quit")
    wakes = not has_quit and any(_may_be_on(home, key) for key in NEEDING_THE_APP)
    ends_a_build = is_an_end and _exists(f"{state}/has-builds")
    logs = not is_an_end and _may_be_on(home, "prompt_log")
    if not (wakes or ends_a_build or logs or _may_be_on(home, "memory")):
        return
    import os
    import subprocess
    import tempfile

    # A file with no name, since a pipe would keep us until the other side has read it.
    with tempfile.TemporaryFile() as given:
        given.write(payload)
        given.seek(0)
        subprocess.Popen(
            command,
            env={**os.environ, "IDEAMINE_HOME": home},
            stdin=given,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def _may_be_on(home: str, setting: str) -> bool:
    """Only a cheap first look. `ideamine hook` decides."""
    import os

    if os.environ.get(f"IDEAMINE_{setting.upper()}"):
        return True
    try:
        with open(os.path.join(home, "config.json"), "rb") as config:
            content = config.read().replace(b"\0", b"")  # PowerShell writes UTF-16.
    except OSError:
        return False
    _, _, value = b"".join(content.split()).partition(b'"%s":' % setting.encode())
    return bool(value) and not value.startswith(b'"off"')


def slash_command(prompt: str) -> tuple[str, str] | None:
    """The name and the rest of a prompt like `/ideas-cat 12` or `/ideamine:idea text`."""
    import re

    # Claude Code wraps a long paste in this tag.
    typed = re.sub(r'\n?</?pasted_content id="[^"]*">', "", prompt)
    match = re.match(r"\s*/(?:ideamine:)?(ideas?|ideas-[a-z]+)(?:\s|$)", typed, re.IGNORECASE)
    return (match[1].lower(), typed[match.end() :]) if match else None


def block(reply: str) -> bytes:
    """Shows `reply` and keeps the prompt from the model. `continue: false` would not: both would
    go along with the next prompt."""
    import json

    specific = {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": True}
    return json.dumps(
        {"decision": "block", "reason": reply, "hookSpecificOutput": specific}
    ).encode()
