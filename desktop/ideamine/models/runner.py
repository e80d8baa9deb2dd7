"""What every runner takes and gives, and the ways in which it can fail."""

import base64
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ideamine.base.errors import IdeamineError
from ideamine.base.secrets import masked
from ideamine.base.text import clip, parse_json

Outcome = Literal[
    "not_installed",
    "not_logged_in",
    "rate_limited",
    "usage_limit",
    "timed_out",
    "cancelled",
    "bad_output",
    "failed",
]
JPEG = "image/jpeg"
CLAUDE_ALIASES = ("haiku", "sonnet", "opus", "fable")


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars, if the runner reports it."""


class ModelFailure(IdeamineError):
    code = "model"
    http_status = 502

    def __init__(
        self,
        message: str,
        outcome: Outcome = "failed",
        usage: Usage | None = None,
        resets: str | None = None,
    ) -> None:
        super().__init__(masked(message))  # It may quote the service or the model.
        self.outcome = outcome
        self.usage = usage or Usage()
        self.resets = resets


@dataclass(frozen=True, kw_only=True)
class Request:
    system: str
    prompt: str
    schema: Mapping[str, Any] | None = None
    jpegs: Sequence[bytes] = ()
    searches_web: bool = False
    """Only Claude Code does. The answer is then a JSON list of what the search itself gave."""
    seconds: float = 300
    is_cancelled: Callable[[], bool] = field(default=lambda: False)

    @property
    def encoded_jpegs(self) -> list[str]:
        return [base64.b64encode(jpeg).decode() for jpeg in self.jpegs]

    @property
    def anthropic_message(self) -> dict[str, Any]:
        sources = ({"type": "base64", "media_type": JPEG, "data": d} for d in self.encoded_jpegs)
        images = [{"type": "image", "source": source} for source in sources]
        text = {"type": "text", "text": self.prompt}
        return {"role": "user", "content": [*images, text] if images else self.prompt}

    def watchdog(self, runner: str) -> Callable[[], None]:
        """A function to call while waiting. It raises once the call has to end."""
        deadline = time.monotonic() + self.seconds

        def check() -> None:
            if self.is_cancelled():
                raise ModelFailure("Cancelled.", "cancelled")
            if time.monotonic() > deadline:
                raise ModelFailure(
                    f"{runner} timed out after {self.seconds:g} seconds. "
                    "Check the connection, or raise the model_timeout setting.",
                    "timed_out",
                )

        return check


@dataclass(frozen=True)
class Answer:
    text: str
    usage: Usage

    def as_json(self) -> Any:
        """Strictly: from an answer that is fenced, prefaced or cut off, nothing is salvaged."""
        try:
            return parse_json(self.text.encode())
        except ValueError:
            raise ModelFailure(
                "The model did not answer with the JSON that was asked for, so nothing changed. "
                "Try again, or choose another model.",
                "bad_output",
                self.usage,
            ) from None


@dataclass(frozen=True)
class Access:
    found: bool
    detail: str
    """The login or key that would be used, or what is missing. Never the key itself."""


class Runner(Protocol):
    def access(self) -> Access:
        """Makes no model call."""

    def run(self, request: Request, model: str) -> Answer:
        """Raises ModelFailure."""


def failure_for(status: int | None, runner: str, said: str, *, login: str) -> ModelFailure:
    """From an HTTP status, and the service's own words."""
    said = clip(said, 200).rstrip(".")
    if status in (401, 403):
        return ModelFailure(f"{runner} is not logged in ({said}). {login}", "not_logged_in")
    if status in (400, 402, 429) and ("billing" in said.lower() or "credit balance" in said):
        return ModelFailure(f"{runner} is at its usage limit ({said}).", "usage_limit")
    if status in (429, 503, 529):
        return ModelFailure(
            f"{runner} is rate limited or overloaded ({said}). Try again in a minute.",
            "rate_limited",
        )
    return ModelFailure(f"{runner} failed: {said or 'it gave no reason'}.")


def strict(schema: Any) -> Any:
    """The schema as the APIs demand it: every property required, and no others allowed."""
    if not isinstance(schema, Mapping):
        return schema
    closed = {key: strict(value) for key, value in schema.items()}
    if schema.get("type") == "object":
        closed |= {"required": list(schema["properties"]), "additionalProperties": False}
    return closed


def json_lines(output: str) -> list[dict[str, Any]]:
    """The events that a program printed, without whatever else it said."""
    events = []
    for line in output.split("\n"):
        try:
            event = parse_json(line.encode())
        except ValueError:
            continue
        if isinstance(event, dict):
            events.append(event)
    return events
