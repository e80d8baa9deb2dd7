"""What a setting is, and the parsers of its value. A parser raises ValueError for a bad one."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from ideamine.base.hotkeys import Hotkey

SWITCH = ("on", "off")
RUNNERS = ("claude", "codex", "anthropic", "openai", "google", "ollama")
_SWITCH_WORDS = {"true": "on", "yes": "on", "1": "on", "false": "off", "no": "off", "0": "off"}


@dataclass(frozen=True)
class Setting:
    key: str
    default: str
    label: str
    help: str
    choices: tuple[str, ...] = ()
    normalize: Callable[[str], str] = str
    group: str = "general"

    @property
    def variable(self) -> str:
        return f"IDEAMINE_{self.key.upper()}"

    def parse(self, text: str) -> str:
        if not self.choices:
            return self.normalize(text)
        choice = _SWITCH_WORDS.get(text.lower(), text.lower())
        if choice not in self.choices:
            raise ValueError(f"choose from {', '.join(self.choices)}")
        return choice


def port(text: str) -> str:
    if not (text.isdecimal() and int(text) <= 65535):
        raise ValueError("give a number from 0 to 65535")
    return str(int(text))


def hotkey(text: str) -> str:
    return "off" if text.lower() == "off" else str(Hotkey.parse(text))


def folder(text: str) -> str:
    if not os.path.isabs(os.path.expanduser(text)):
        raise ValueError("give an absolute path")
    return text


def model_name(text: str) -> str:
    # It goes into a command line and a URL.
    if not re.fullmatch(r"\w[\w.:/@\[\]-]*", text, re.ASCII) or ".." in text:
        raise ValueError("give a model's name, such as haiku")
    return text


def dollars(text: str) -> str:
    if not re.fullmatch(r"\d{1,6}(\.\d+)?|\.\d+", amount := text.strip(" $"), re.ASCII):
        raise ValueError("give US dollars with a decimal point, such as 0.50")
    return amount


def seconds(text: str) -> str:
    if not (text.isdecimal() and 1 <= int(text) <= 3600):
        raise ValueError("give seconds, from 1 to 3600")
    return str(int(text))


def prices(text: str) -> str:
    if text.count("/") != 1:
        raise ValueError("give two prices, such as 3/15")
    return "/".join(map(dollars, text.split("/")))


def sources(text: str) -> str:
    named = text.lower().replace(",", " ").split()
    if not set(named) <= {"user", "project", "local"}:
        raise ValueError("choose from user, project and local")
    return ",".join(named)


def ip_address(text: str) -> str:
    import ipaddress

    try:
        return str(ipaddress.IPv4Address(text))
    except ValueError:
        raise ValueError("give an IPv4 address of this machine, or 0.0.0.0 for all") from None


def cosine(text: str) -> str:
    if not re.fullmatch(r"0|1|0?\.\d+|1\.0+", text, re.ASCII):
        raise ValueError("give a number from 0 to 1, with a decimal point")
    return text


def web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", text, re.IGNORECASE):
        raise ValueError("give an address that starts with http:// or https://, and has no ? or #")
    if re.match(r"\w+://[^/@:\[]*:(?!\d*(?:/|$))[^/@]*/.*@", text):
        raise ValueError("write a / in the password as %2F")
    return text


def folders(text: str) -> str:
    return "|".join(folder(each.strip()) for each in text.split("|") if each.strip())


def days(text: str) -> str:
    if not (text.isdecimal() and 1 <= int(text) <= 36_500):
        raise ValueError("give a number of days, from 1")
    return str(int(text))


def remote(text: str) -> str:
    if not (os.path.isabs(text) or re.fullmatch(r"[\w.+@][\w .+@-]*:.+", text)):
        raise ValueError("give NAME:FOLDER of an rclone remote, or an absolute path")
    return text
