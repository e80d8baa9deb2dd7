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

SETTINGS_NEEDING_THE_APP = ("watch", "sync_url", "vault_guard", "memory")
"""With one of these settings on, a prompt starts the app."""

# How long to wait for the app. An ordinary prompt can do without its answer.
_PROMPT_SECONDS = 1.0
_COMMAND_SECONDS = 3.0
# How long to wait for `ideamine hook`, which answers when the app does not.
_FALLBACK_SECONDS = 12.0
# Only this much of a JSON value is looked at, since a prompt can be very long.
_PEEK_BYTES = 200
# Claude Code stores an ordinary prompt's images anew as it is sent. An older file may be of
# another paste.
_MAX_IMAGE_AGE_SECONDS = 10


def run() -> None:
    """Answers the event on stdin, and exits with 0 whatever happens."""
    try:
        _answer()
    finally:
        # Also after an exception, and without the interpreter's slow shutdown.
        system._exit(0)  # type: ignore[attr-defined, unused-ignore]


def _answer() -> None:
    payload = sys.stdin.buffer.read()
    home, state, *fallback = sys.argv[1:]
    # IDEAMINE_HOME overrides the home that the hook was installed for.
    if _CHOSEN_HOME not in ("", home):
        import os

        chosen = os.path.abspath(os.path.expanduser(os.environ["IDEAMINE_HOME"]))
        if chosen != home:
            home = state = chosen
    change_id = system.urandom(16).hex()

    # The payload is searched as bytes, since importing json would double this script's time.
    event = _peek_string(b"hook_event_name", payload)
    may_be_command = b"/idea" in payload.partition(b'"prompt":')[2][:_PEEK_BYTES].lower()
    if may_be_command and b"[Image #" in payload:
        payload = _with_stored_images(payload)
    # What these events inject cannot wait for the next prompt.
    is_urgent = event == b"PreToolUse"
    if event == b"SessionStart":
        _record_session(state, _peek_string(b"session_id", payload))
        is_urgent = _may_be_on(home, "memory") or _exists(f"{state}/has-reminders")

    timeout = _COMMAND_SECONDS if may_be_command or is_urgent else _PROMPT_SECONDS
    output = _ask_owner(state, payload, change_id, timeout)
    if output is None and may_be_command:
        output = _answer_command(home, fallback, payload, change_id)
    elif output is None and is_urgent:
        output = _run_fallback(fallback, home, payload, change_id)
    sys.stdout.buffer.write(output or b"")
    sys.stdout.buffer.flush()

    # Nobody has handled the event, so a process does that without holding up the prompt.
    if output is None and _has_background_work(home, state, event == b"SessionEnd"):
        _start_in_background([*fallback, "--change-id", change_id, "--later"], home, payload)


def _exists(path: str) -> bool:
    return system.access(path, system.F_OK)


def _peek_string(key: bytes, payload: bytes) -> bytes:
    """Returns the string after `"key":` in JSON. It must be short and have no escapes."""
    after_key = payload.partition(b'"%s":' % key)[2][:_PEEK_BYTES]
    return after_key.lstrip(b' "').partition(b'"')[0]


def _with_stored_images(payload: bytes) -> bytes:
    """Adds the files of a prompt's images if Claude Code has not named them, as for `/jot`."""
    import json
    import re
    import time

    try:
        event = json.loads(payload.decode("utf-8-sig", "replace"))
        if event.get("attachments"):
            return payload
        numbers = sorted(set(map(int, re.findall(r"\[Image #(\d{1,9})\]", event["prompt"]))))
        # `/jot` says when the last prompt was sent, since its images are stored only when pasted.
        since = event.get("pasted_after") or time.time() - _MAX_IMAGE_AGE_SECONDS
        files = [_stored_image(event["session_id"], number, since) for number in numbers]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return payload
    if not any(files):
        return payload
    return json.dumps(event | {"attachments": [{"file_path": file} for file in files]}).encode()


def _stored_image(session: str, number: int, since: float) -> str:
    """Returns the file that Claude Code has written for a chat's image after `since`, or ""."""
    import glob
    import os
    import tempfile

    account = "claude*"
    if sys.platform != "win32":
        account = f"claude-{os.getuid()}"
    for root in filter(None, [os.environ.get("CLAUDE_CODE_TMPDIR"), tempfile.gettempdir(), "/tmp"]):
        chat = os.path.join(glob.escape(root), account, "*", glob.escape(session))
        for file in glob.glob(os.path.join(chat, "images", f"{number}.*")):
            if os.path.getmtime(file) > since:
                return file
    return ""


def _record_session(state: str, session: bytes) -> None:
    """Stores the session id under Claude Code's pid, for our MCP server to read.

    That server outlives /clear, and is not told of the new chat.
    """
    import os

    try:
        if os.path.isdir(state):
            folder = os.path.join(state, "chats")
            os.makedirs(folder, 0o700, exist_ok=True)
            with open(os.path.join(folder, str(os.getppid())), "wb") as file:
                file.write(session)
    except OSError:
        return


def _ask_owner(state: str, payload: bytes, change_id: str, timeout: float) -> bytes | None:
    """Posts the event to the running app. Returns its answer, or None if there is none."""
    try:
        if not _is_locked(f"{state}/owner.lock"):
            return None
        with open(f"{state}/owner.json", "rb") as file:
            # We wrote it with one key to a line, so it can be read without json.
            pairs = (line.replace(b'"', b"").strip(b" ,\r\n").split(b": ") for line in file)
            owner = {pair[0]: pair[-1] for pair in pairs}
        connection = _socket.socket()
        connection.settimeout(timeout)
        connection.connect(("127.0.0.1", int(owner[b"port"])))
        connection.sendall(
            b"POST /hook HTTP/1.0\r\nHost: 127.0.0.1:%s\r\nAuthorization: Bearer %s\r\n"
            b"X-Ideamine-Change: %s\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n%s"
            % (owner[b"port"], owner[b"token"], change_id.encode(), len(payload), payload)
        )
        response = b""
        # Not until the connection closes, which another of the owner's threads does later.
        while chunk := connection.recv(65536):
            response += chunk
            head, blank_line, body = response.partition(b"\r\n\r\n")
            status, *headers = head.split(b"\r\n")
            # An owner that is killed midway sends too little.
            if blank_line and b"Content-Length: %d" % len(body) in headers:
                is_owner = b"X-Ideamine-Proof: " + owner[b"proof"] in headers
                return body if is_owner and b" 200 " in status else None
        return None
    except (OSError, ValueError, KeyError):
        return None


def _is_locked(path: str) -> bool:
    """Returns whether an owner holds its lock.

    After a crash the port may be another program's, which must not be sent the prompt.
    """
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


def _answer_command(home: str, fallback: list[str], payload: bytes, change_id: str) -> bytes | None:
    """Answers a slash command with no app running. Returns None if the prompt is not one."""
    import json

    event = json.loads(payload.decode("utf-8-sig", "replace"))
    if event.get("hook_event_name", "UserPromptSubmit") != "UserPromptSubmit":
        return None
    command = slash_command(event["prompt"])
    if not command:
        return None
    name, text = command

    if name != "idea" or not (text.strip() or pasted_files(event)):
        output = _run_fallback(fallback, home, payload, change_id)
        is_question = name == "ideas" and text.strip()  # That one is for the model anyway.
        if output is not None or is_question:
            return output
        message = "ideamine could not run. Run `ideamine doctor`, or install it again."
        if text.strip():
            message += f"\nYou typed:\n/{name} {text}"
        return block(message)

    # The idea goes to the spool first, so that it is kept even if the fallback cannot run.
    try:
        _spool(home, change_id, text, event)
        last_resort = (
            "💡 Your idea is kept, and will be added when ideamine next runs. "
            "If you see this again, run `ideamine doctor`."
        )
    except OSError as error:
        last_resort = f"Not saved: {error}. Check the disk. Your idea was:\n{text}"
    return _run_fallback(fallback, home, payload, change_id) or block(last_resort)


def _spool(home: str, change_id: str, text: str, event: dict[str, object]) -> None:
    """Writes a capture durably to the spool, from which the next ideamine process adds it."""
    import json
    import os
    from datetime import UTC, datetime

    capture = {
        "change_id": change_id,
        "text": text,
        "at": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "source": "hook",
        "folder": _string_or_none(event.get("cwd")),
        "session": _string_or_none(event.get("session_id")),
        "pasted": pasted_files(event),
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
        from contextlib import suppress

        # A name is on the disk only once its folder is, and all three may be new.
        for folder in (spool, home, os.path.join(home, os.pardir)):
            with suppress(OSError):  # Some network drives cannot do this.
                os.fsync(os.open(folder, os.O_RDONLY))


def _string_or_none(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _run_fallback(fallback: list[str], home: str, payload: bytes, change_id: str) -> bytes | None:
    """Has `ideamine hook` answer the event. Returns what it printed, or None if it failed."""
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
    except subprocess.TimeoutExpired as error:
        return error.stdout or None  # It answers first, and may have been slow with its chores.
    except (OSError, subprocess.SubprocessError):
        return None


def _has_background_work(home: str, state: str, is_session_end: bool) -> bool:
    """Returns whether a setting may need the event stored or the app started. Most users' don't."""
    has_quit = _exists(f"{state}/quit")
    wakes_app = not has_quit and any(_may_be_on(home, key) for key in SETTINGS_NEEDING_THE_APP)
    ends_build = is_session_end and _exists(f"{state}/has-builds")
    logs_prompt = not is_session_end and _may_be_on(home, "prompt_log")
    return wakes_app or ends_build or logs_prompt or _may_be_on(home, "memory")


def _start_in_background(command: list[str], home: str, payload: bytes) -> None:
    import os
    import subprocess
    import tempfile

    # A file with no name, since a pipe would keep us until the other side has read it.
    with tempfile.TemporaryFile() as stdin:
        stdin.write(payload)
        stdin.seek(0)
        subprocess.Popen(
            command,
            env={**os.environ, "IDEAMINE_HOME": home},
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def _may_be_on(home: str, setting: str) -> bool:
    """Returns False only if the setting is surely off, without parsing. `ideamine hook` decides."""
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
    """Returns the name and the text of a prompt like `/ideas-cat 12` or `/ideamine:idea text`."""
    import re

    # Claude Code wraps a long paste in this tag.
    typed = re.sub(r'\n?</?pasted_content id="[^"]*">', "", prompt)
    # An image may be pasted before the command is typed, or right after its name.
    images = r"\s*((?:\[Image #\d+\]\s*)*)"
    command = r"/(?:ideamine:)?(ideas?|ideas-[a-z]+)(?:\s|$|(?=\[Image #))"
    match = re.match(images + command, typed, re.IGNORECASE)
    if not match:
        return None
    text = typed[match.end() :]
    if match[1]:
        text = f"{text.rstrip()}\n{match[1].strip()}"
    return match[2].lower(), text


def pasted_files(event: dict[str, object]) -> list[str]:
    """Returns the paths of what was pasted into a prompt, in order. An unknown one is empty."""
    attachments = event.get("attachments")
    if not isinstance(attachments, list):
        return []
    records = (record for record in attachments if isinstance(record, dict))
    return [_string_or_none(record.get("file_path")) or "" for record in records]


def block(reply: str) -> bytes:
    """Returns the hook output that shows `reply` and keeps the prompt from the model.

    With `continue: false`, both would go to the model along with the next prompt.
    """
    import json

    specific = {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": True}
    return json.dumps(
        {"decision": "block", "reason": reply, "hookSpecificOutput": specific}
    ).encode()
