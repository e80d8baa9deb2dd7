"""The lanes that people's own names for a state stand for, in a heading or as a status."""

import re

from ideamine.interop.backlogs.items import State

_PATTERNS: dict[State, str] = {
    "done": r"(?:recently |already )?(?:done|completed?|finished|shipped|fixed|resolved|closed"
    r"|implemented|released|deployed|merged|archived?)",
    "dropped": r"cancell?ed|dropped|rejected|abandoned|declined|obsolete|duplicate|not planned"
    r"|(?:wont|will not) ?(?:do|fix)|not doing",
    "doing": r"doing|(?:work )?in ?progress|wip|started|ongoing|underway|in development"
    r"|(?:currently )?working on|in review|in testing",
    "maybe": r"some ?day(?: maybe)?|maybe(?: someday| later)?|icebox|deferred|on hold",
    "do": r"to ?do|ready",
}


def state_named(name: str) -> State | None:
    """Returns the lane for a name such as "In Progress" or "Won't do", if it is a known one."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", name.lower())))
    for state, pattern in _PATTERNS.items():
        if re.fullmatch(f"(?:{pattern})(?: tasks| items)?", words):
            return state
    return None
