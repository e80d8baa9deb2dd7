"""The properties at the top of a note. Each is read alone, so a broken one costs no other."""

import re
from contextlib import suppress
from dataclasses import dataclass

import yaml

_BLOCK = re.compile(r"\s*---[ \t]*\n((?:.*\n){0,500}?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_KEY = re.compile(r"^[\"']?(\w[\w .-]*?)[\"']?[ \t]*:(?!//)", re.MULTILINE)
# Strings only, or `no` would become False, and 1.10 a number.
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LONGEST_PARSED = 5_000
_OPENING_RULE = re.compile(r"[\s\ufeff]*(?:-{3,}|\+{3})")
_CLOSING_RULE = re.compile(r"\n(?:---|\+\+\+|\.\.\.)[ \t]*(?:\n|\Z)")
# With the indented lines below it, where YAML lets the value stand.
_PRIVATE = re.compile(
    r"""(?:^|[{,])(?:[^\S\n]|-){0,80}["']?private["']?[ \t]*[:=：]+"""
    r"([^,}\n]*(?:\n[ \t-][^:\n]*$)*)",
    re.MULTILINE | re.IGNORECASE,
)
_NO = ("", "false", "no", "n", "off", "0", "null", "~")
_YES = ("true", "yes")


@dataclass(frozen=True)
class FrontMatter:
    written: dict[str, str]
    """By key in lower case, the text after its colon."""

    def values(self, *keys: str) -> list[str]:
        return [value for key in keys for value in _values(self.written.get(key, "")) if value]

    def is_list(self, key: str) -> bool:
        return self.written.get(key, "").lstrip().startswith(("[", "- "))


def split(text: str) -> tuple[FrontMatter, str]:
    """And the rest. Text between two rules that does not start with a key is no front matter."""
    if not (block := _BLOCK.match(text)):
        return FrontMatter({}), text
    before, *parts = _KEY.split(block[1])
    if any(line.strip() and not line.startswith("#") for line in before.splitlines()):
        return FrontMatter({}), text
    keys = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower() for key in parts[::2])
    return FrontMatter(dict(zip(keys, parts[1::2], strict=True))), text[block.end() :]


def says_private(text: str) -> bool:
    """Returns whether a note is marked as private.

    It goes by the look of the lines, so that front matter that does not parse still counts. Any
    value but a plain no is a yes.
    """
    if opening := _OPENING_RULE.match(text):
        block = _CLOSING_RULE.split(text[opening.end() :], maxsplit=1)[0]
        return any(value not in _NO for value in _private_values(block))
    # The opening rule may be missing, or stand below a title.
    first_paragraph = re.split(r"\n\n(?!---\n)|```", text.lstrip(), maxsplit=1)[0]
    return any(value in _YES for value in _private_values(first_paragraph))


def _private_values(block: str) -> list[str]:
    """Returns each value that the key `private` has, without its comments and quotes."""
    without_comments = (re.sub(r"#.*", "", written) for written in _PRIVATE.findall(block))
    return [value.strip(" \t\n\"'[]-").lower() for value in without_comments]


def _values(written: str) -> list[str]:
    # To YAML, a hash sign starts a comment, and `tags: #a #b` would be empty.
    is_all_yaml = not re.search(r"(?<!\S)#\S", written)
    if written.strip() and is_all_yaml and len(written) <= _LONGEST_PARSED:
        with suppress(yaml.YAMLError, RecursionError):
            value = yaml.load(f"key: {written}", _Loader)["key"]
            items = value if isinstance(value, list) else [value]
            if all(isinstance(item, str) for item in items):
                return [item.strip() for item in items]
    lines = written.strip()
    items = lines.split(",") if lines.startswith("[") else lines.splitlines()
    return [item.strip().removeprefix("- ").strip("[]\"' ") for item in items]
