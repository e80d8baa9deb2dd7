"""The `Setting` type, and the parsers of settings' values.

A parser returns the text to store, or raises ValueError with advice for the user. It also reads
what is stored, so it must go on accepting all that a release has accepted. What is refused only
when it is typed is in `app/system/setting_checks.py`.
"""

import ipaddress
import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from ideamine.base.hotkeys import Hotkey

SWITCH = ("on", "off")
RUNNERS = ("claude", "codex", "anthropic", "openai", "google", "ollama")
# Other ways to write a switch, JSON's true and false among them.
_SWITCH_WORDS = {"true": "on", "yes": "on", "1": "on", "false": "off", "no": "off", "0": "off"}
# Windows' "Copy as path" adds quotes, and so does a shell that does not know the kind typed.
_QUOTE_PAIRS = ('""', "''", "“”", "‘’")
_SECONDS_BY_UNIT = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86_400),
    **dict.fromkeys(("w", "wk", "week"), 7 * 86_400),
    **dict.fromkeys(("mo", "month"), 30 * 86_400),
    **dict.fromkeys(("y", "yr", "year"), 365 * 86_400),
}
_TIMES_IN_WORDS = {"midnight": "00:00", "noon": "12:00"}


@dataclass(frozen=True)
class Setting:
    """The definition of one setting. Its value is always text."""

    key: str
    default: str
    label: str
    help: str
    choices: tuple[str, ...] = ()
    normalize: Callable[[str], str] = str
    """The parser of a setting that has no `choices`."""
    group: str = "general"
    """Its section on the settings page."""

    @property
    def variable(self) -> str:
        """The environment variable that overrides it."""
        return f"IDEAMINE_{self.key.upper()}"

    def parse(self, text: str) -> str:
        """Returns the value in its stored form. Raises ValueError."""
        text = unquoted(text)
        if not self.choices:
            return self.normalize(text)
        choice = _SWITCH_WORDS.get(text.lower(), text.lower())
        if choice not in self.choices:
            raise ValueError(f"choose from {', '.join(self.choices)}")
        return choice


def unquoted(text: str) -> str:
    """Returns a value without the spaces and the one pair of quotes around it."""
    text = text.strip()
    inside = text[1:-1]
    if len(text) >= 2 and text[0] + text[-1] in _QUOTE_PAIRS and text[-1] not in inside:
        return inside.strip()
    return text


def _decimal(text: str) -> str:
    """Returns a number such as `1,000`, `0,5` or `.5` with only a decimal point, or ""."""
    text = text.strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}(\.\d+)?", text, re.ASCII):
        return text.replace(",", "")
    if re.fullmatch(r"\d{1,6}([.,]\d+)?|[.,]\d+", text, re.ASCII):
        return text.replace(",", ".")
    return ""


def _duration(text: str, unit: str, longest: int, advice: str) -> str:
    """Parses a length of time such as `90`, `7.5 hours` or `1h 30m` into 1 to `longest` units."""
    amount = 0.0
    if number := _decimal(text):
        amount = float(number)
    elif re.fullmatch(r"(?:[\d.,]{1,12} ?[a-z]{1,7} ?){1,3}", text.lower(), re.ASCII):
        for digits, word in re.findall(r"([\d.,]+) ?([a-z]+)", text.lower()):
            size = _SECONDS_BY_UNIT.get(word) or _SECONDS_BY_UNIT.get(word.removesuffix("s"))
            # Beside days, "m" may as well be months. "ms" is no plural.
            is_unclear = word == "ms" or (word == "m" and unit == "day")
            if not (size and _decimal(digits)) or is_unclear:
                raise ValueError(advice)
            amount += float(_decimal(digits)) * size / _SECONDS_BY_UNIT[unit]
    if not 1 <= amount <= longest:
        raise ValueError(advice)
    return f"{amount:g}"


def port(text: str) -> str:
    """Parses a TCP port. 0 stands for any free one."""
    if not (text.isdecimal() and int(text) <= 65535):
        raise ValueError("give a number from 0 to 65535")
    return str(int(text))


def hotkey(text: str) -> str:
    """Parses a hotkey, or `off`."""
    if text.lower() == "off":
        return "off"
    return str(Hotkey.parse(text))


def folder(text: str) -> str:
    """Parses an absolute path, which may start with `~`. It need not exist."""
    if not os.path.isabs(os.path.expanduser(text)):
        raise ValueError("give the folder's absolute path, or one that starts with ~")
    return text


def model_name(text: str) -> str:
    """Parses a model's name, such as `haiku`, `llama3:8b` or `sonnet[1m]`."""
    # It goes into a command line and a URL, so it must not read as an option or a parent folder.
    if not re.fullmatch(r"\w[\w.:/@\[\]-]*", text, re.ASCII) or ".." in text:
        raise ValueError("give a model's name, such as haiku")
    return text


def dollars(text: str) -> str:
    """Parses an amount such as `2`, `.5`, `$0.50` or `5 USD`."""
    amount = _decimal(re.sub(r"(?i)usd|us\$|\$|dollars?", " ", text))
    if not amount:
        raise ValueError("give an amount of US dollars, such as 0.50")
    return amount


def seconds(text: str) -> str:
    """Parses a timeout of up to an hour."""
    return _duration(text, "second", 3600, "give seconds, from 1 to 3600, or a time such as 5 min")


def minutes(text: str) -> str:
    """Parses a time limit of up to a day."""
    return _duration(
        text, "minute", 1440, "give minutes, from 1 to 1440, or a time such as 2 hours"
    )


def small_count(text: str) -> str:
    """Parses how many of something there may be."""
    if not (text.isdecimal() and 1 <= int(text) <= 100):
        raise ValueError("give a number from 1 to 100")
    return str(int(text))


def hours(text: str) -> str:
    """Parses a span of the day, such as `22-7` or `10pm to 6:30am`, into `22:00-07:00`."""
    times = [_time_of_day(part) for part in re.split(r"[-–—]|\b(?:to|until|till)\b", text.lower())]
    if len(times) != 2 or not all(times):
        raise ValueError("give two times of the day, such as 22:00-07:00")
    return "-".join(times)


def _time_of_day(text: str) -> str:
    """Returns a time as HH:MM, or "" if it is none."""
    text = text.strip().removeprefix("from ")
    pattern = r"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?\s*(?:([ap])\.?m\.?|h)?"
    match = re.fullmatch(pattern, _TIMES_IN_WORDS.get(text, text), re.ASCII)
    if not match:
        return ""
    hour = int(match[1]) % 24
    if match[3] == "a":
        if hour > 12:
            return ""
        hour %= 12
    elif match[3] == "p":
        hour = hour % 12 + 12
    return f"{hour:02}:{match[2] or '00'}"


def prices(text: str) -> str:
    """Parses the prices of input and output tokens, such as `3/15`."""
    if text.count("/") != 1:
        raise ValueError("give two prices, such as 3/15")
    return "/".join(map(dollars, text.split("/")))


def sources(text: str) -> str:
    """Parses a list for Claude Code's `--setting-sources`."""
    names = text.lower().replace(",", " ").split()
    if not set(names) <= {"user", "project", "local"}:
        raise ValueError("choose from user, project and local")
    return ",".join(names)


def ip_address(text: str) -> str:
    """Parses an IPv4 address to listen on."""
    if text.lower() == "localhost":
        return "127.0.0.1"
    try:
        return str(ipaddress.IPv4Address(text))
    except ValueError:
        raise ValueError("give an IPv4 address of this machine, or 0.0.0.0 for all") from None


def cosine(text: str) -> str:
    """Parses a threshold of cosine similarity, from 0 to 1 or as a percentage."""
    number = _decimal(text.removesuffix("%"))
    if number and text.endswith("%"):
        number = f"{float(number) / 100:.6f}".rstrip("0").rstrip(".")
    if not number or float(number) > 1:
        raise ValueError("give a number from 0 to 1, such as 0.4, or a percentage, such as 40%")
    return number


def web_address(text: str) -> str:
    """Parses an HTTP or HTTPS address with no query or fragment."""
    if not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", text, re.IGNORECASE):
        raise ValueError("give an address that starts with http:// or https://, and has no ? or #")
    return text


def folders(text: str) -> str:
    """Parses absolute paths with `|` between them."""
    paths = [unquoted(path) for path in text.split("|")]
    return "|".join(folder(path) for path in paths if path)


def days(text: str) -> str:
    """Parses a number of days, up to a hundred years."""
    return _duration(
        text, "day", 36_500, "give a number of days, from 1, or a time such as 2 weeks"
    )


def remote(text: str) -> str:
    """Parses an rclone destination, such as `drive:notes` or an absolute path."""
    if not (os.path.isabs(text) or re.fullmatch(r"[\w.+@][\w .+@-]*:.+", text)):
        raise ValueError("give NAME:FOLDER of an rclone remote, or an absolute path")
    return text
