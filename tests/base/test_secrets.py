import json
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ideamine.base.secrets import masked, masked_answer, masked_json
from ideamine.base.secrets.values import MASK
from tests.support.fake_secrets import NO_SECRETS, SECRETS, letters, plain


def by_place(cases):
    """Named by number, so that no key gets into a report."""
    return pytest.mark.parametrize("case", cases, ids=range(len(cases)))


def outline(text):
    """The text with one sign in place of each secret or mask."""
    return re.sub(f"«.*?»|{MASK}", "■", text, flags=re.DOTALL)


@by_place(SECRETS)
def test_a_secret_is_wholly_masked_and_the_rest_stays(case):
    for frame in ("{}", "First this.\n{}\nThen that.", "Try {} today", "```\n{}\n```"):
        text = frame.format(case)
        clean = masked(plain(text))
        assert outline(clean) == outline(text)
        assert masked(clean) == clean


@by_place(NO_SECRETS)
def test_ordinary_text_stays(case):
    assert masked(case) == case


@pytest.mark.parametrize(
    "case",
    [
        f"TELEGRAM_TOKEN=«[REDACTED:secret]:AA{letters(33)}»",
        f"SECRET_KEY = '«[REDACTED:secret](#$*{letters(20)}»'",
        "postgres://me:«[REDACTED:password]@w0rd»@db/shop",
    ],
    ids=["telegram", "django", "address"],
)
def test_what_was_half_masked_is_finished(case):
    assert outline(masked(plain(case))) == outline(case)


PIECES = [*map(plain, SECRETS[::7]), *NO_SECRETS[::7], "password", "[REDACTED:secret]", "\ud800"]
PIECES += [*" \n=:\"'`\\@*<>()&;", "://", "\0"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_masking_twice_is_masking_once_and_json_stays_json(text):
    clean = masked(text)
    assert masked(clean) == clean
    assert json.loads(masked_json(json.dumps({"text": [text]}))) == {"text": [clean]}


def test_a_lone_word_is_masked_only_if_a_secret_was_asked_for():
    assert masked_answer("What is the admin password?", "hunter2") == "[REDACTED:secret]"
    assert masked_answer("What is the admin password?", "continue") == "continue"
    assert masked_answer("Which branch?", "release2024") == "release2024"


@pytest.mark.real_starts
def test_the_detector_loads_only_for_what_may_be_a_key(sandbox):
    script = """
import sys
from ideamine.base.secrets import masked
for text in sys.argv[1:]:
    masked(text)
    print("kingfisher_sdk" in sys.modules)
"""
    texts = ["password=hunter2 in commit " + "0a1b" * 10, "shpat_" + "0a1b" * 8]
    assert sandbox.execute([sys.executable, "-c", script, *texts]).stdout.split() == [
        "False",
        "True",
    ]
