"""The slash commands that are answered with no model: their words, as operations."""

from typing import Any

from ideamine.base.errors import InvalidInput
from ideamine.base.text import numbers_then_note

# A chat is no place for ten thousand rows.
_ROWS = 30
DEFAULT_SNOOZE = "2 weeks"
_DECISIONS = {"accept": "accept", "restore": "accept", "drop": "drop", "retract": "drop"}
_USAGE = {
    "idea": "TEXT saves an idea. A list saves one for each bullet, and #words are tags.",
    "ideas-ls": "[LANE|-a] [here]",
    "ideas-cat": "NUMBER…",
    "ideas-rm": "NUMBER…",
    "ideas-done": "NUMBER [NOTE]",
    "ideas-reopen": "NUMBER [NOTE]",
    "ideas-find": "WORDS",
    "ideas-groups": "[LANE|-a]",
    "ideas-loose": "[accept ID… | dismiss ID…]",
    "ideas-rules": "[accept ID… | drop ID… | drop proposed | restore ID…]",
    "ideas-snooze": "NUMBER [2 weeks | friday | off]",
    "ideas-merge": "NUMBER INTO",
    "ideas-remind": "[TEXT with a time | done ID]",
    "ideas-sync": "[URL [--token TOKEN] | now | off]",
    "ideas-undo": "[NUMBER]",
    "ideas-watch": "[off]",
    "ideas-web": "[off]",
}


def request_for(name: str, rest: str, *, missed: bool = False) -> tuple[str, dict[str, Any]] | None:
    """An operation and its arguments, or None for a command that the model should get.

    `missed` means that the model runs this because no hook answered, though one may have saved.
    """
    words = rest.split()
    plain = rest.lower().replace(",", " ").split()
    lanes = ["all" if word == "-a" else word for word in plain if word != "here"]
    verb = name.removeprefix("ideas-")
    match name:
        case "idea" if words:
            return "add", {"text": rest, "once": missed}
        case "ideas" if not words:
            return "ls", {"limit": _ROWS}
        case "ideas-ls" if len(lanes) <= 1:
            return "ls", {
                "filter": "".join(lanes) or "open",
                "here": "here" in plain,
                "limit": _ROWS,
            }
        case "ideas-cat" | "ideas-rm" if plain:
            return verb, {"ids": plain}
        case "ideas-done" | "ideas-reopen" if words:
            ids, note = numbers_then_note(words)
            as_typed = rest.split(maxsplit=1)[1] if note else None
            return "update", {"ids": ids, "status": verb, "note": as_typed}
        case "ideas-find" if words:
            return "find", {"query": rest.strip(), "limit": _ROWS}
        case "ideas-groups" if len(lanes) <= 1:
            return "groups", {"filter": "".join(lanes) or "open"}
        case "ideas-merge" if len(pair := [word for word in plain if word != "into"]) == 2:
            return "merge", {"id": pair[0], "into": pair[1]}
        case "ideas-snooze" if words:
            return "update", {"id": words[0], "snooze": " ".join(words[1:]) or DEFAULT_SNOOZE}
        case "ideas-loose" if not plain:
            return "loose_ends", {}
        case "ideas-loose" if plain[0] in ("accept", "dismiss") and plain[1:]:
            return "loose_ends", {plain[0]: plain[1:]}
        case "ideas-rules" if plain in ([], ["list"]):
            return "rules", {}
        case "ideas-rules" if plain[0] in _DECISIONS and plain[1:]:
            return "decide_rules", {_DECISIONS[plain[0]]: plain[1:]}
        case "ideas-sync" if plain in ([], ["now"], ["off"]):
            return "sync", dict.fromkeys(plain, True)
        case "ideas-sync" if (
            len(given := [w.removeprefix("--token=") for w in words if w != "--token"]) <= 2
        ):
            return "sync", dict(zip(("url", "token"), given, strict=False))
        case "ideas-remind" if plain in ([], ["list"]) or (len(plain), plain[0]) == (2, "done"):
            return "reminders", {"done": "".join(plain[1:]) or None}
        case "ideas-remind":
            return "remind", {"text": rest}
        case "ideas-undo" if len(words) <= 1:
            return "undo", {"id": "".join(words) or None}
        case "ideas-watch" if plain in ([], ["on"], ["off"]):
            return "watch", {"on": plain != ["off"]}
        case "ideas-web" if plain in ([], ["off"]):
            return "stop" if plain else "web", {}
    if name in _USAGE:
        raise InvalidInput(f"Usage: /{name} {_USAGE[name]}")
    return None
