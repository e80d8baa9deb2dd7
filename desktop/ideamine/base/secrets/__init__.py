"""Masks keys and passwords in text. Masking a text twice gives the same as masking it once."""

import json
import re
from typing import Any

from ideamine.base.secrets.values import MASK_START, is_obscure, mask

# A mask can change how the words around it read, so a text that changed is read again.
_MAX_PASSES = 5
# A string literal with its quotes, in which \" does not end it.
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
# A text that ends in a question such as "What is the API key for staging?"
_ASKS_FOR_A_SECRET = re.compile(
    r"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|private)[ _-]?key)\b[^.?]{0,80}\?\s*$",
    re.IGNORECASE,
)


def masked(text: str) -> str:
    """Returns the text with `[REDACTED:kind]` in place of each secret."""
    if not text:
        return text
    # Their patterns take a while to compile, and most commands mask nothing.
    from ideamine.base.secrets import cut_off, detector, keys, labelled, requests

    for _ in range(_MAX_PASSES):
        before = text
        # The detector comes last, since it need not load for a key that is masked already.
        for step in (keys, requests, labelled, detector, cut_off):
            text = step.masked(text)
        if text == before:
            break
    return text


def masked_data(value: Any) -> Any:
    """Masks every string in nested lists and dicts. Keys stay as they are."""
    if isinstance(value, str):
        return masked(value)
    if isinstance(value, list | tuple):
        return [masked_data(item) for item in value]
    if isinstance(value, dict):
        return {key: masked_data(item) for key, item in value.items()}
    return value


def masked_json(text: str) -> str:
    """Masks JSON string by string, so that it stays valid. Other text is masked as a whole."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return masked(text)
    return _JSON_STRING.sub(_masked_json_string, text)


def masked_answer(question: str, answer: str) -> str:
    """Masks an answer of one word, if the question asked for a secret."""
    word = answer.strip()
    is_one_word = re.fullmatch(r"\S{6,}", word) and not is_masked(word)
    if is_one_word and is_obscure(word) and _ASKS_FOR_A_SECRET.search(question[-300:]):
        return mask("secret")
    return answer


def is_masked(*texts: str) -> bool:
    """Returns whether any of the texts contains a mask."""
    return any(MASK_START in text for text in texts)


def _masked_json_string(literal: re.Match[str]) -> str:
    text = json.loads(literal[0])
    clean = masked(text)
    if clean == text:
        return literal[0]  # With its escapes as they were written.
    return json.dumps(clean, ensure_ascii=False)
