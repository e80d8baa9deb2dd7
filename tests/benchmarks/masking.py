"""What masking does to real chats, and how its time grows with a text that is hard for it."""

import json
import re
import time

from ideamine.base.secrets import masked
from ideamine.base.secrets.values import MASK
from tests.benchmarks.chats import TUNED_ON
from tests.benchmarks.hardship import own_account
from tests.benchmarks.harness import report
from tests.support.fake_secrets import SECRETS, plain
from tests.support.mock_model import strings_in

_MOST_MASKS_A_MEGABYTE = 5
_HARD_TEXTS = ("!?.,;:", "\n", "password", "password=", 'password="', "://a:", "eyJ-", "curl ")
_HARD_LENGTH = 90_000


def measure(chats):
    with own_account():
        masked(plain(" ".join(SECRETS)))  # Loads the detector.
        yield from masks_in(chats)
        yield from growth()


def masks_in(chats):
    """The chats were published, so each mask counts as false. The lines are printed to be read."""
    texts = set()
    for file in chats.glob("projects/*/*.jsonl"):
        if file.parent.name.split("-")[2] not in TUNED_ON:
            for line in file.read_bytes().splitlines():
                texts.update(strings_in((json.loads(line).get("message") or {}).get("content")))
    start = time.process_time()
    results = {text: masked(text) for text in texts}
    seconds, megabytes = time.process_time() - start, sum(map(len, texts)) / 1e6
    masks = sum(_masks(clean) - _masks(text) for text, clean in results.items())
    changed = {
        line.strip()
        for text, clean in results.items()
        for line in set(clean.split("\n")) - set(text.split("\n"))
    }
    for line in sorted(changed):
        print(f"    {line[:160]}")
    detail = f"{masks} in {len(texts):,} texts of {megabytes:.1f} MB, masked in {seconds:.1f} s"
    rate = masks / megabytes
    is_met = rate <= _MOST_MASKS_A_MEGABYTE
    yield report(
        "Masks in 1 MB of real chats", f"{rate:.1f}", _MOST_MASKS_A_MEGABYTE, is_met, detail
    )


def growth():
    short = [_seconds(unit, _HARD_LENGTH) for unit in _HARD_TEXTS]
    long = [_seconds(unit, 4 * _HARD_LENGTH) for unit in _HARD_TEXTS]
    slowest, factor = max(short), sum(long) / sum(short)
    detail = f"the slowest of {len(short)}"
    yield report("Masking 90 KB of a hard text", f"{slowest:.2f} s", "1 s", slowest < 1, detail)
    yield report("Masking 4 times as much", f"{factor:.1f} ×", "6 ×", factor < 6, "all together")


def _masks(text):
    return len(re.findall(MASK, text))


def _seconds(unit, length):
    text = unit * (length // len(unit))
    start = time.process_time()
    masked(text)
    return time.process_time() - start
