"""The lanes that people's own names for a state stand for, in a heading or as a status."""

import re

from ideamine.interop.backlogs.items import State

_PATTERNS: dict[State, str] = {
    "done": r"(?:recently |already )?(?:done|completed?|finished|shipped|fixed|resolved|closed"
    r"|implemented|released|deployed|merged|archived?|erledigt|terminé|hecho|concluído)",
    "dropped": r"cancell?ed|dropped|rejected|abandoned|declined|obsolete|duplicate|not planned"
    r"|(?:wont|will not) ?(?:do|fix)|not doing|out of scope",
    "doing": r"doing|(?:work |currently )?in ?progress|wip|started|ongoing|underway|in development"
    r"|(?:currently )?working on|in review|in testing",
    "maybe": r"some ?day(?: maybe)?|maybe(?: someday| later)?|icebox|deferred|on hold|parking lot",
    "do": r"to ?do|ready",
}
# As in "Fixed bugs". Any other word may make a topic of it: "Fixed income".
_WORK = r"tasks|items|features|issues|bugs|ideas|work|todos|things|stuff|fixes|improvements"


def state_named(name: str) -> State | None:
    """Returns the lane for a name such as "In Progress" or "Won't do", if it is a known one."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", name.lower())))
    for state, pattern in _PATTERNS.items():
        if re.fullmatch(f"(?:{pattern})(?: (?:{_WORK}))?", words):
            return state
    return None
