from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ideamine.base.errors import InvalidInput
from ideamine.ideas import drafts
from ideamine.ideas.parsing import tags_in, title_of


def split_ideas(text):
    return [draft.text for draft in drafts.parse(text, date(2026, 10, 1))]


@pytest.mark.parametrize(
    "pasted",
    [
        "- one\n- two",
        "* one\n* two\n",
        "+ one\n\n+ two",
        "1. one\n2. two",
        " 9) one\n10) two",
        "(1) one\n(2) two",
        "a) one\nb) two",
        "- one\r\n- two\r\n",
        "- one\r- two",
        "\ufeff- one\n- two",
        "    - one\n    - two",
        pytest.param("- one\n  - two", id="selection lost the first indent"),
        pytest.param("- one\n-\n- two", id="empty bullet"),
        pytest.param("•\tone\r\n•\ttwo", id="Word"),
        pytest.param("\uf0b7\tone\r\n\uf0b7\ttwo", id="Word, Symbol font"),
        pytest.param("·\xa0\xa0\xa0\xa0 one\n·\xa0\xa0\xa0\xa0 two", id="Word, through HTML"),
        pytest.param("1.\tone\n2.\ttwo", id="Word, numbered"),
        pytest.param("o\tone\no\ttwo", id="Word, second level alone"),
        pytest.param("• one\n• two", id="Slack"),
        pytest.param("•one\n•two", id="Slack, no space"),
        pytest.param("– one\n– two", id="autocorrected dashes"),
        pytest.param("- [ ] one\n- [x] two", id="Markdown tasks"),
        pytest.param("[ ] one\n[ ] two", id="bare tasks"),
        pytest.param("☐ one\n☑ two", id="check boxes"),
        pytest.param("・one\n・two", id="Japanese"),
    ],
)
def test_a_list_is_one_idea_for_each_bullet(pasted):
    assert split_ideas(pasted) == ["one", "two"]


@pytest.mark.parametrize(
    ("pasted", "first"),
    [
        ("- one\n  more\n- two", "one\nmore"),
        ("- one\n  - detail\n- two", "one\n- detail"),
        ("• one\n    ◦ detail\n• two", "one\n◦ detail"),
        ("•\tone\no\tdetail\n•\ttwo", "one\no\tdetail"),
        ("1.\tone\na.\tdetail\n2.\ttwo", "one\na.\tdetail"),
    ],
)
def test_what_stands_under_a_bullet_stays_with_it(pasted, first):
    assert split_ideas(pasted) == [first, "two"]


@pytest.mark.parametrize(
    "text",
    [
        "- a lone bullet",
        "Redo the login:\n- form\n- errors",
        "- one\n- two\nand a closing remark",
        "-5 degrees\n-7 degrees",
        "**bold** start\n**bold** again",
        "1.5 times faster\n2.5 times smaller",
        "line one\n\nline two",
    ],
)
def test_anything_else_is_one_idea(text):
    assert split_ideas(f"\n{text} \n") == [text]


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#UI first, then #ui and #dark-mode.", ["ui", "dark-mode"]),
        ("#Übung #идея #天気 #हिन्दी ＃日本語", ["übung", "идея", "天気", "हिन्दी", "日本語"]),
        ("#cafe\u0301 and #café", ["café"]),
        ("see #12, C# and a.com/#top, # heading", []),
        ("#" + "x" * 33, []),
        ("retry payouts #billing/stripe", ["billing/stripe"]),
        ("#team/web/2027, and #ui/", ["team/web/2027", "ui"]),
        ("use #fff, #C0FFEE, #abcd or #aabbcc80 #ui", ["ui"]),
        ("revert #a1b2c3d", []),
        ("port the parser #c++ #f#", ["c++", "f#"]),
        ("flaky login #e2e #b2b #feed", ["e2e", "b2b", "feed"]),
        ("set background: #bad", []),
        ("add #include guards and #pragma once", []),
        ("#define DEBUG is left on #ifdef", []),
        ("log the #of calls to #fillBuffer and #MAX_SIZE there", []),
        ("the #macOS icon is pale #darkMode", ["macos", "darkmode"]),
        ("fold the #region markers", []),
        ("map the columns #import #csv", ["import", "csv"]),
        ("#header { margin: 0 } and #nav > a and #main.open and #save:hover", []),
        ("cells show #REF! or #N/A or #DIV/0!", []),
        ("run `git log #mine` first #git", ["git"]),
        ("#shell\n```sh\n#comment\nls #all\n```\n#after", ["shell", "after"]),
        ("```x``` is inline #ui", ["ui"]),
        ("#bug: it crashes. #ui.", ["bug", "ui"]),
    ],
)
def test_tags(text, tags):
    assert tags_in(text) == tags


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("- [ ] dark   mode #ui\nsecond line", "dark mode"),
        ("#ui #bug", "#ui #bug"),
        ("#ui: fix the login #bug, #web", "fix the login"),
        ("post the alerts to #general #ops", "post the alerts to #general"),
        ("#billing is slow", "#billing is slow"),
        ("cannot log in #bug", "cannot log in"),
        ("drop every #noqa", "drop every #noqa"),
        ("#bug fix the #login page #ui #web/forms", "fix the #login page"),
        ("use #fff for the header", "use #fff for the header"),
        ("make the header #fff #ui", "make the header #fff"),
        ("#include guards are missing", "#include guards are missing"),
        ("keep #this, since it ends in a comma", "keep #this, since it ends in a comma"),
        ("word, " * 20, "word, " * 10 + "word…"),
        ("長" * 80, "長" * 71 + "…"),
    ],
)
def test_titles(text, title):
    assert title_of(text) == title


@given(st.text(alphabet="-*•o1.)[]x \t\r\n#a長"))
def test_any_text_gives_ideas_with_titles_or_is_blank(text):
    if not text.strip():
        with pytest.raises(InvalidInput):
            split_ideas(text)
        return
    ideas = split_ideas(text)
    assert all(title_of(idea) for idea in ideas)
    assert "".join(ideas).count("長") == text.count("長")
