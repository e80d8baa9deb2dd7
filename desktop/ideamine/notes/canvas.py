"""Reads a canvas, in the JSON Canvas format, as a list of its cards and arrows."""

from pydantic import BaseModel, Field, ValidationError

from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.notes import parsing, reader
from ideamine.notes.tree import Node, Tree
from ideamine.notes.visible_text import without_comments

# How much of a card's first line names it at the end of an arrow.
_MAX_NAME_CHARACTERS = 60


class _Card(BaseModel):
    id: str
    type: str
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    text: str = ""
    file: str = ""
    subpath: str = ""
    url: str = ""
    label: str = ""

    @property
    def markdown(self) -> str:
        if self.file:
            return f"![[{self.file}{self.subpath}]]"
        return self.text or self.url

    @property
    def name(self) -> str:
        first_line = without_comments(self.text).strip().partition("\n")[0].lstrip("#>- ")
        words = parsing.plain_text(first_line) or self.file or self.url or self.label
        return clip(words, _MAX_NAME_CHARACTERS)

    def contains(self, other: "_Card") -> bool:
        return 0 <= other.x - self.x < self.width and 0 <= other.y - self.y < self.height


class _Arrow(BaseModel):
    start: str = Field(alias="fromNode")
    end: str = Field(alias="toNode")
    label: str = ""


class _Canvas(BaseModel):
    nodes: list[_Card] = []
    edges: list[_Arrow] = []


def to_tree(path: str, text: str, targets: reader.Targets) -> Tree:
    """Returns the cards from top to bottom, each under its group, and then the arrows."""
    try:
        canvas = _Canvas.model_validate_json(text.strip() or "{}")
    except ValidationError:
        raise InvalidInput(f"{path} is damaged, or is no canvas.") from None
    cards = sorted(canvas.nodes, key=lambda card: (card.y, card.x))
    groups = [card for card in cards if card.type == "group"]
    by_group: dict[str | None, Tree] = {None: []}
    by_group |= {group.id: [Node("h2", [group.label or "Group"])] for group in groups}
    for card in cards:
        if card.type != "group":
            around = [group for group in groups if group.contains(card)]
            key = min(around, key=lambda group: group.width).id if around else None
            by_group[key].append(Node("card", reader.note_tree(card.markdown, targets)))

    tree = [node for nodes in by_group.values() for node in nodes]
    names = {card.id: card.name for card in cards}
    arrows: Tree = []
    for arrow in canvas.edges:
        words = f"{names.get(arrow.start, '?')} → {names.get(arrow.end, '?')}"
        arrows.append(Node("li", [f"{words}: {arrow.label}" if arrow.label else words]))
    if arrows:
        tree += [Node("h2", ["Arrows"]), Node("ul", arrows)]
    return tree or [Node("p", ["This canvas is empty."])]
