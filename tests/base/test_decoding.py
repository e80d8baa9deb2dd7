import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ideamine.base.errors import InvalidInput
from ideamine.base.text import decode_text

GERMAN = "Name;Größe\r\nJürgen;12 €\r\nBärbel;„später“\r\n"
RUSSIAN = "имя,оплата\nАнна,да\nБорис,нет\n"
JAPANESE = "名前,支払い\n田中,はい\n鈴木,いいえ\n"
CHINESE = "姓名,付款\n张三,是\n李四,否\n合计,1\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("", "utf-8"),
        (RUSSIAN, "utf-8"),
        (RUSSIAN, "utf-8-sig"),
        (RUSSIAN, "utf-16"),
        (RUSSIAN, "cp1251"),
        (GERMAN, "cp1252"),
        (JAPANESE, "shift_jis"),
        (CHINESE, "gbk"),
        ("The build said \x1b[31mfailed\x1b[0m", "utf-8"),
        ("GIF89a is a café", "utf-8"),
        ('<meta charset="koi8-r"> héllo', "utf-8"),
        pytest.param("plain\n" * 50_000 + RUSSIAN, "utf-8", id="far from the start"),
    ],
)
def test_a_file_reads_as_it_was_written(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_utf8_reads_as_utf8(text):
    assert decode_text(text.encode()) == text


@pytest.mark.parametrize(
    "data", [gzip.compress(b"rows", mtime=0), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\xff\xfe\0"]
)
def test_bytes_that_are_no_text_are_refused(data):
    with pytest.raises(InvalidInput, match="not text"):
        decode_text(data)
