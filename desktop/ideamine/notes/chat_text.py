"""Parses a chat's message for the notes' reader.

A chat is no note. Its `[[ -f x ]]`, `%%` and `a==b` are code, and its paths name no file of the
vault, so none of Obsidian's syntax applies.
"""

import re

from markdown_it import MarkdownIt

from ideamine.notes import display_syntax, reader
from ideamine.notes.tree import Node

# A heading below the first level, which could be a shell's comment, or bold words, but no glob.
_SIGN_OF_MARKDOWN = re.compile(r"^#{2,6} \S|(?<![\w/*])\*\*\w[^*\n]*\*\*(?![\w/*])", re.MULTILINE)
_FENCED_CODE = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)


class _ChatParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Leaves a link to anything but the web as it is written, so that its path can be read."""
        return url.lower().startswith(("http://", "https://", "mailto:"))


# In pasted output, a reference would vanish, an entity change, and dashes make a heading.
_MARKDOWN = (
    _ChatParser("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["reference", "entity", "lheading"])
    .use(display_syntax.tasks_and_callouts)
)
_CODE_ONLY = MarkdownIt("zero").enable(["fence", "backticks"])


def looks_like_markdown(text: str) -> bool:
    """Whether a user's message is meant as Markdown, as a plan is and a pasted log is not."""
    return bool(_SIGN_OF_MARKDOWN.search(_FENCED_CODE.sub("", text)))


def to_tree(text: str, *, is_markdown: bool) -> list[Node | str]:
    """Parses a message. Unless it `is_markdown`, only its code is marked up."""
    return reader.to_tree(text, lambda _: None, _MARKDOWN if is_markdown else _CODE_ONLY)
