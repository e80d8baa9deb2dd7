"""Reads the YAML properties at the top of a note.

Each property is parsed alone, so that a broken one does not cost the others.
"""

import re
from dataclasses import dataclass

import yaml

# Up to 500 lines between two rules. YAML lets `...` close them too.
_BLOCK = re.compile(r"\s*---[ \t]*\n((?:.*\n){0,500}?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
# A key at the start of a line, with or without quotes, but not the `https:` of an address.
_KEY = re.compile(r"^[\"']?(\w[\w .-]*?)[\"']?[ \t]*:(?!//)", re.MULTILINE)
# The place between the words of `dependsOn`.
_CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
# To YAML, a hash sign starts a comment, and `tags: #a #b` would be empty.
_HASHTAG = re.compile(r"(?<!\S)#\S")
# Strings only, or `no` would become False, and 1.10 a number.
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# A longer value is split by lines or commas, without the YAML parser.
_MAX_YAML_CHARACTERS = 5_000

# Looser than `_BLOCK`: they also take a byte order mark, a longer rule and TOML's `+++`.
_OPENING_RULE = re.compile(r"[\s\ufeff]*(?:-{3,}|\+{3})")
_CLOSING_RULE = re.compile(r"\n(?:---|\+\+\+|\.\.\.)[ \t]*(?:\n|\Z)")
# The value in `private: true`, `private = true` or `{"private": true}`. It includes the indented
# lines below the key, where YAML lets the value stand.
_PRIVATE = re.compile(
    r"""(?:^|[{,])(?:[^\S\n]|-){0,80}["']?private["']?[ \t]*[:=：]+"""
    r"([^,}\n]*(?:\n[ \t-][^:\n]*$)*)",
    re.MULTILINE | re.IGNORECASE,
)
# A code fence, or an empty line that no rule follows.
_END_OF_FIRST_PARAGRAPH = re.compile(r"\n\n(?!---\n)|```")
_NO = ("", "false", "no", "n", "off", "0", "null", "~")
_YES = ("true", "yes")


@dataclass(frozen=True)
class FrontMatter:
    """The properties of a note."""

    raw: dict[str, str]
    """The text after each key's colon, by the key in lower case."""

    def values(self, *keys: str) -> list[str]:
        """Returns the non-empty values of these keys, in their order. A list gives its items."""
        values = []
        for key in keys:
            values += [value for value in _parse_values(self.raw.get(key, "")) if value]
        return values

    def is_list(self, key: str) -> bool:
        """Returns whether the key's value is written as a YAML list."""
        return self.raw.get(key, "").lstrip().startswith(("[", "- "))


def split(text: str) -> tuple[FrontMatter, str]:
    """Splits a note into its front matter and its body.

    Text between two rules that does not start with a key is part of the body.
    """
    block = _BLOCK.match(text)
    if not block:
        return FrontMatter({}), text
    # Keys and values alternate in `parts`.
    before_first_key, *parts = _KEY.split(block[1])
    if any(line.strip() and not line.startswith("#") for line in before_first_key.splitlines()):
        return FrontMatter({}), text
    keys = (_CAMEL_CASE_BREAK.sub(" ", key).lower() for key in parts[::2])
    return FrontMatter(dict(zip(keys, parts[1::2], strict=True))), text[block.end() :]


def as_written(text: str) -> list[tuple[str, list[str]]]:
    """Returns each property's key in its own spelling, with its values."""
    _, body = split(text)
    block = _BLOCK.match(text)
    if not block or body == text:
        return []
    _, *parts = _KEY.split(block[1])
    properties = []
    for key, raw in zip(parts[::2], parts[1::2], strict=True):
        values = _parse_values(raw)
        # To YAML, a link without quotes is a list in a list.
        if "[[" in raw and not any("[[" in value and "]]" in value for value in values):
            values = [line.strip().removeprefix("- ") for line in raw.splitlines()]
        properties.append((key, [value for value in values if value]))
    return properties


def is_marked_private(text: str) -> bool:
    """Returns whether a note is marked as private.

    It goes by the look of the lines, so that front matter that does not parse still counts. There,
    any value but a plain no is a yes.
    """
    opening = _OPENING_RULE.match(text)
    if opening:
        block = _CLOSING_RULE.split(text[opening.end() :], maxsplit=1)[0]
        return any(value not in _NO for value in _private_values(block))
    # The opening rule may be missing, or stand below a title. This may be prose, so only a plain
    # yes counts.
    first_paragraph = _END_OF_FIRST_PARAGRAPH.split(text.lstrip(), maxsplit=1)[0]
    return any(value in _YES for value in _private_values(first_paragraph))


def _private_values(block: str) -> list[str]:
    """Returns each value that the key `private` has, without its comments and quotes."""
    without_comments = (re.sub(r"#.*", "", raw) for raw in _PRIVATE.findall(block))
    return [value.strip(" \t\n\"'[]-").lower() for value in without_comments]


def _parse_values(raw: str) -> list[str]:
    """Returns a property's value, or the items of its list, also if it is not valid YAML."""
    items = _parse_yaml(raw)
    if items is not None:
        return items
    text = raw.strip()
    items = text.split(",") if text.startswith("[") else text.splitlines()
    return [item.strip().removeprefix("- ").strip("[]\"' ") for item in items]


def _parse_yaml(raw: str) -> list[str] | None:
    """Returns the strings of a YAML scalar or flat list, or None for anything else."""
    is_quoted = raw.lstrip().startswith(("'", '"', ">", "|"))
    has_hashtag = _HASHTAG.search(raw) and not is_quoted
    if not raw.strip() or has_hashtag or len(raw) > _MAX_YAML_CHARACTERS:
        return None
    try:
        value = yaml.load(f"key: {raw}", _Loader)["key"]
    except (yaml.YAMLError, RecursionError):
        return None
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        return None
    return [item.strip() for item in items]
