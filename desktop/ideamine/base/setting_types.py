"""The `Setting` type, and the parsers of settings' values.

A parser returns the text to store, or raises ValueError with advice for the user.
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
        if not self.choices:
            return self.normalize(text)
        choice = _SWITCH_WORDS.get(text.lower(), text.lower())
        if choice not in self.choices:
            raise ValueError(f"choose from {', '.join(self.choices)}")
        return choice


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
        raise ValueError("give an absolute path")
    return text


def model_name(text: str) -> str:
    """Parses a model's name, such as `haiku`, `llama3:8b` or `sonnet[1m]`."""
    # It goes into a command line and a URL, so it must not read as an option or a parent folder.
    if not re.fullmatch(r"\w[\w.:/@\[\]-]*", text, re.ASCII) or ".." in text:
        raise ValueError("give a model's name, such as haiku")
    return text


def dollars(text: str) -> str:
    """Parses an amount such as `2`, `.5` or `$0.50`."""
    amount = text.strip(" $")
    if not re.fullmatch(r"\d{1,6}(\.\d+)?|\.\d+", amount, re.ASCII):
        raise ValueError("give US dollars with a decimal point, such as 0.50")
    return amount


def seconds(text: str) -> str:
    """Parses a timeout of up to an hour."""
    if not (text.isdecimal() and 1 <= int(text) <= 3600):
        raise ValueError("give seconds, from 1 to 3600")
    return str(int(text))


def minutes(text: str) -> str:
    """Parses a time limit of up to a day."""
    if not (text.isdecimal() and 1 <= int(text) <= 1440):
        raise ValueError("give minutes, from 1 to 1440")
    return str(int(text))


def small_count(text: str) -> str:
    """Parses how many of something there may be."""
    if not (text.isdecimal() and 1 <= int(text) <= 100):
        raise ValueError("give a number from 1 to 100")
    return str(int(text))


def hours(text: str) -> str:
    """Parses a span of the day, such as `22-7` or `10pm to 6:30am`, into `22:00-07:00`."""
    times = [_time_of_day(part) for part in re.split(r"[-–—]|\bto\b", text.lower())]
    if len(times) != 2 or not all(times):
        raise ValueError("give two times of the day, such as 22:00-07:00")
    return "-".join(times)


def _time_of_day(text: str) -> str:
    """Returns a time as HH:MM, or "" if it is none."""
    match = re.fullmatch(r"\s*([01]?\d|2[0-4])(?:[:.]([0-5]\d))?\s*([ap]m)?\s*", text, re.ASCII)
    if not match:
        return ""
    hour = int(match[1]) % 24
    if match[3] == "am":
        hour %= 12
    elif match[3] == "pm":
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
    try:
        return str(ipaddress.IPv4Address(text))
    except ValueError:
        raise ValueError("give an IPv4 address of this machine, or 0.0.0.0 for all") from None


def cosine(text: str) -> str:
    """Parses a threshold of cosine similarity, from 0 to 1."""
    if not re.fullmatch(r"0|1|0?\.\d+|1\.0+", text, re.ASCII):
        raise ValueError("give a number from 0 to 1, with a decimal point")
    return text


def web_address(text: str) -> str:
    """Parses an HTTP or HTTPS address with no query or fragment."""
    if not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", text, re.IGNORECASE):
        raise ValueError("give an address that starts with http:// or https://, and has no ? or #")
    # As in "https://ann:pa/ss@host": what follows the colon is no port, and a / comes before the @.
    if re.match(r"\w+://[^/@:\[]*:(?!\d*(?:/|$))[^/@]*/.*@", text):
        raise ValueError("write a / in the password as %2F")
    return text


def folders(text: str) -> str:
    """Parses absolute paths with `|` between them."""
    paths = [path.strip() for path in text.split("|")]
    return "|".join(folder(path) for path in paths if path)


def days(text: str) -> str:
    """Parses a number of days, up to a hundred years."""
    if not (text.isdecimal() and 1 <= int(text) <= 36_500):
        raise ValueError("give a number of days, from 1")
    return str(int(text))


def remote(text: str) -> str:
    """Parses an rclone destination, such as `drive:notes` or an absolute path."""
    if not (os.path.isabs(text) or re.fullmatch(r"[\w.+@][\w .+@-]*:.+", text)):
        raise ValueError("give NAME:FOLDER of an rclone remote, or an absolute path")
    return text
