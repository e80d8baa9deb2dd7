"""Turns the slash commands that need no model into calls of operations."""

from collections.abc import Callable, Sequence

from ideamine.base.errors import InvalidInput
from ideamine.base.text import split_numbers_and_note
from ideamine.claude_code import slash_edit
from ideamine.client.calls import Reply
from ideamine.client.operations import Operations
from ideamine.ideas.pasted import image_numbers, without_placeholders

Request = Callable[[Operations], Reply]
"""A parsed command, ready to run."""

DEFAULT_SNOOZE = "2 weeks"
# A chat is no place for ten thousand rows.
_MAX_ROWS = 30
_COMMANDS_WITH_PICTURES = (
    "idea",
    "ideas-note",
    "ideas-edit",
    "ideas-done",
    "ideas-drop",
    "ideas-reopen",
)
_USAGE = {
    "idea": (
        "TEXT saves an idea. A list saves one for each bullet. #words are tags, @name is the "
        "project, and due:friday the due date."
    ),
    "ideas-ls": "[LANE|-a] [here]",
    "ideas-cat": "NUMBER…",
    "ideas-rm": "NUMBER…",
    "ideas-done": "NUMBER [NOTE]",
    "ideas-drop": "NUMBER [NOTE]",
    "ideas-reopen": "NUMBER [NOTE]",
    "ideas-note": "NUMBER TEXT",
    "ideas-edit": slash_edit.USAGE,
    "ideas-find": "WORDS",
    "ideas-build": "[NUMBER…]",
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


def parse_command(
    name: str, text: str, *, missed: bool = False, pasted: Sequence[str] = ()
) -> Request | None:
    """Parses `/name text`. Returns None for a command that the model should get.

    `missed` means that the model runs this because no hook answered, though one may have saved.
    `pasted` has the files of the images that were pasted into the prompt.
    """
    if name not in _COMMANDS_WITH_PICTURES and (numbers := image_numbers(text)):
        return _without_images(name, without_placeholders(text, numbers))
    # Keywords and ids count in any case and with commas between. The user's own text stays as is.
    keywords = text.lower().replace(",", " ").split()
    request = _parse_idea_command(name, text, keywords, missed, pasted)
    if not request:
        request = _parse_other_command(name, text, keywords)
    if not request and name in _USAGE:
        raise InvalidInput(f"Usage: /{name} {_USAGE[name]}")
    return request


def _without_images(name: str, text: str) -> Request | None:
    """Parses a command that has no use for the images in its prompt, and makes it say so."""
    request = parse_command(name, text) if name != "ideas" else None
    if not request:
        return None
    return lambda api: Reply(message=f"{request(api)['message']}\nThe pasted image was not kept.")


def _parse_idea_command(
    name: str, text: str, keywords: list[str], missed: bool, pasted: Sequence[str]
) -> Request | None:
    words = text.split()
    lane = _parse_lane(keywords)
    match name:
        case "idea" if words or pasted:
            return lambda api: api.add(text=text, once=missed, pasted=pasted)
        case "ideas" if not words:  # With words it is a question for the model.
            return lambda api: api.ls(limit=_MAX_ROWS)
        case "ideas-ls" if lane:
            return lambda api: api.ls(filter=lane, here="here" in keywords, limit=_MAX_ROWS)
        case "ideas-cat" if keywords:
            return lambda api: api.cat(ids=keywords)
        case "ideas-rm" if keywords:
            return lambda api: api.rm(ids=keywords)
        case "ideas-done" | "ideas-drop" | "ideas-reopen" if words:
            ids, note_words = split_numbers_and_note(words)
            # Cut from the text, so that the note keeps its line breaks.
            note = text.split(maxsplit=1)[1] if note_words else None
            status = name.removeprefix("ideas-")
            return lambda api: api.update(ids=ids, status=status, note=note, pasted=pasted)
        case "ideas-note" if len(words) > 1:
            number, remark = text.split(maxsplit=1)
            return lambda api: api.update(id=number.rstrip(":,"), note=remark, pasted=pasted)
        case "ideas-edit" if len(words) > 1:
            arguments = slash_edit.parse(text)
            return lambda api: api.update(**arguments, pasted=pasted)
        case "ideas-note" | "ideas-edit" if words and pasted:
            return lambda api: api.update(id=words[0], pasted=pasted)
        case "ideas-find" if words:
            return lambda api: api.find(query=text.strip(), limit=_MAX_ROWS)
        case "ideas-build":
            return lambda api: api.build(ids=keywords)
        case "ideas-groups" if lane:
            return lambda api: api.groups(filter=lane)
        case "ideas-merge":
            numbers = [word for word in keywords if word != "into"]
            if len(numbers) == 2:
                return lambda api: api.merge(id=numbers[0], into=numbers[1])
        case "ideas-snooze" if words:
            return lambda api: api.update(id=words[0], snooze=" ".join(words[1:]) or DEFAULT_SNOOZE)
        case "ideas-undo" if len(words) <= 1:
            return lambda api: api.undo(id="".join(words) or None)
    return None


def _parse_other_command(name: str, text: str, keywords: list[str]) -> Request | None:
    match name, keywords:
        case "ideas-loose", []:
            return lambda api: api.loose_ends()
        case "ideas-loose", ["accept", *ids] if ids:
            return lambda api: api.loose_ends(accept=ids)
        case "ideas-loose", ["dismiss", *ids] if ids:
            return lambda api: api.loose_ends(dismiss=ids)

        case "ideas-rules", [] | ["list"]:
            return lambda api: api.rules()
        case "ideas-rules", ["accept" | "restore", *ids] if ids:
            return lambda api: api.decide_rules(accept=ids)
        case "ideas-rules", ["drop" | "retract", *ids] if ids:
            return lambda api: api.decide_rules(drop=ids)

        case "ideas-sync", [] | ["now"] | ["off"]:
            return lambda api: api.sync(now="now" in keywords, off="off" in keywords)
        case "ideas-sync", _:
            return _parse_join(text)

        case "ideas-remind", [] | ["list"]:
            return lambda api: api.reminders()
        case "ideas-remind", ["done", reminder_id]:
            return lambda api: api.reminders(done=reminder_id)
        case "ideas-remind", _:
            return lambda api: api.remind(text=text)

        case "ideas-watch", [] | ["on"] | ["off"]:
            return lambda api: api.watch(on="off" not in keywords)
        case "ideas-web", []:
            return lambda api: api.web()
        case "ideas-web", ["off"]:
            return lambda api: api.stop()
    return None


def _parse_lane(keywords: list[str]) -> str | None:
    """Returns the filter that `[LANE|-a] [here]` names, or None if there are too many words."""
    match [word for word in keywords if word != "here"]:
        case []:
            return "open"
        case ["-a"]:
            return "all"
        case [lane]:
            return lane
    return None


def _parse_join(text: str) -> Request | None:
    """Parses `URL [--token TOKEN]`, where the token may also follow `--token=` or stand alone."""
    match [word.removeprefix("--token=") for word in text.split() if word != "--token"]:
        case []:
            return lambda api: api.sync()
        case [url]:
            return lambda api: api.sync(url=url)
        case [url, token]:
            return lambda api: api.sync(url=url, token=token)
    return None
