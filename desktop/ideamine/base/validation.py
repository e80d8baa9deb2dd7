"""Helps pydantic check times, and puts what it refuses into words that a user can act on."""

from typing import Annotated

from pydantic import AfterValidator, ValidationError
from pydantic_core import ErrorDetails

from ideamine.base.clock import parse_foreign_time
from ideamine.base.errors import InvalidInput

# By pydantic's type of error. The names in braces are those of the error's context.
_COMPLAINTS = {
    "missing": "is required",
    "string_type": "should be text",
    "string_too_long": "can have at most {max_length:,} characters",
    "string_too_short": "needs at least {min_length:,} characters",
    "string_pattern_mismatch": "has a character that it cannot hold",
    "too_long": "can have at most {max_length:,} items",
    "too_short": "needs at least {min_length:,} items",
    "greater_than": "should be more than {gt:,.16g}",
    "greater_than_equal": "should be {ge:,.16g} or more",
    "less_than": "should be less than {lt:,.16g}",
    "less_than_equal": "should be {le:,.16g} or less",
    "base64_decode": "should be base64",
    "bytes_type": "should be text",
    "literal_error": "should be {expected}",
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "should be a whole number"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "should be a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "should be true or false"),
    **dict.fromkeys(
        ["list_type", "tuple_type", "sequence_str", "is_instance_of"], "should be a list"
    ),
    **dict.fromkeys(["dict_type", "model_type", "dataclass_type"], "should be an object"),
}
# A blank value breaks these, and its author need not hear of lengths or patterns.
_NEEDING_CONTENT = ("string_too_short", "string_pattern_mismatch", "too_short")


def _validate_time(text: str) -> str:
    time = parse_foreign_time(text)
    if not time:
        raise ValueError("should be a time like 2026-09-01T09:00:00Z")
    return time


Time = Annotated[str, AfterValidator(_validate_time)]
"""A timestamp that is checked and normalized when a record is read from JSON."""


def refusal(error: ValidationError) -> InvalidInput:
    """Returns the error for the first value that is not valid. It starts with that value's name."""
    problem = error.errors()[0]
    field = str(problem["loc"][0]) if problem["loc"] else None
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return InvalidInput(f"There is no argument {problem['loc'][-1]!r}.")
    complaint = _complaint(problem)
    if complaint[:1].isupper():  # One of our own checks has written a whole sentence.
        return InvalidInput(complaint, field=field)
    # Further in, a number is a position in a list. A word is a key, or one side of a union.
    inner = problem["loc"][1:]
    if problem["type"] == "missing" and inner:
        complaint = f"lacks {inner[-1]!r}"
    if inner and isinstance(inner[0], int):
        complaint = f"has an item that {complaint}"
    return InvalidInput(f"{field or 'The request'} {complaint}.", field=field)


def _complaint(problem: ErrorDetails) -> str:
    kind, value, context = problem["type"], problem["input"], problem.get("ctx", {})
    is_blank = not value.strip() if isinstance(value, str) else not value
    if is_blank and kind in _NEEDING_CONTENT:
        return "cannot be empty"
    if kind == "value_error":
        text = str(context["error"])
        return text if text.startswith("should") or text[:1].isupper() else f"is not valid: {text}"
    if kind in _COMPLAINTS:
        return _COMPLAINTS[kind].format_map(context)
    if problem["msg"].startswith("Input "):
        return problem["msg"].removeprefix("Input ")
    return f"is not valid: {problem['msg']}"
