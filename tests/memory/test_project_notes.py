"""What the user types into a project's note gets an id, and is otherwise left as it is."""

import re
from pathlib import Path

import pytest

FENCED = "- Deploy with:\n  ```sh\n  make build\n      make deploy\n  ```\n"
SECRET = "- Staging takes password=hunter2hunter2\n"
LONG = f"- Mind the {'very ' * 500}long list\n"


@pytest.fixture
def note(machine):
    machine.call("remember", text="Keep dates in UTC")
    return Path(machine.call("projects")["projects"][0]["note"])


def holding(machine):
    return {entry["text"]: entry for entry in machine.call("focus")["entries"]}


def type_in(note, text):
    note.write_bytes(typed := note.read_bytes() + f"\n## Gotchas\n\n{text}".encode())
    return typed


def without_ids(data):
    return re.sub(rb" \^[0-9a-f]{8}\b", b"", data)


@pytest.mark.parametrize(
    ("text", "items"),
    [
        (FENCED, 1),
        ("- Deploy with:\n\n      make build\n      make deploy\n\n  Then wait.\n", 1),
        ("- Deploy with:\n\t\tmake deploy\n", 1),
        (SECRET, 1),
        (LONG, 1),
        ("* Two  spaces\t—  and a tab  \n+ Wrapped\n  over two lines\n1) Numbered\n", 3),
        ("- First\n  - because\n  - and\n- Second\nMy own words.\n\n\n\n", 2),
        ("- Mixed\r\n- line ends\n- and none at the end", 3),
        ("- Twice\n- Twice\n", 2),
        ("- [ ] Check ![the chart](https://example.com/a.png) in <b>bold</b>\n", 1),
        ("- Pin react to ^18\n- \n-\n- ~~Dropped~~\n", 1),
        ("```\n- Not an item\n```\n- Form\x0cfeed and \u2028 separator\n", 1),
    ],
)
def test_an_id_is_added_and_nothing_else_changes(machine, note, text, items):
    typed = type_in(note, text)
    assert len(machine.call("focus")["entries"]) == 1 + items
    marked = note.read_bytes()
    assert (without_ids(marked), marked.count(b" ^") - typed.count(b" ^")) == (
        without_ids(typed),
        items,
    )
    assert not re.search(rb"(deploy|```) \^", marked)
    machine.call("remember", text="Ship on Tuesdays")
    assert re.sub(rb"- Ship on Tuesdays \^\w+\r?\n", b"", note.read_bytes()).rstrip() == (
        marked.rstrip()
    )


def test_a_byte_order_mark_and_windows_line_ends_stay(machine, note):
    typed = type_in(note, FENCED).replace(b"\n", b"\r\n")
    note.write_bytes(typed := b"\xef\xbb\xbf" + typed)
    assert holding(machine)["Deploy with:"]["detail"] == "make build make deploy"
    assert without_ids(note.read_bytes()) == without_ids(typed)


def test_memory_keeps_a_masked_and_shortened_copy(machine, note):
    type_in(note, SECRET + LONG)
    assert {len(text) <= 2_000 and "hunter2" not in text for text in holding(machine)} == {True}
    assert not any(b"hunter2" in file.read_bytes() for file in machine.home.state.glob("archive*"))


def test_a_block_id_of_the_users_serves_as_the_id(machine, note):
    typed = type_in(note, "- The feed is slow ^slow-feed\n")
    first = holding(machine)["The feed is slow"]["id"]
    assert note.read_bytes() == typed
    note.write_bytes(typed.replace(b"is slow", b"is late"))
    assert holding(machine)["The feed is late"]["id"] == first


def test_words_typed_behind_the_id_are_an_edit(machine, note):
    first = holding(machine)["Keep dates in UTC"]["id"]
    note.write_text(typed := f"{note.read_text().rstrip()} and as text\n")
    assert {t: e["id"] for t, e in holding(machine).items()} == {
        "Keep dates in UTC and as text": first
    }
    assert note.read_text() == typed


def test_a_copied_line_gets_an_id_of_its_own(machine, note):
    line = note.read_text().splitlines()[-1]
    note.write_text(f"{note.read_text()}{line.replace('dates', 'logs')}\n")
    assert set(holding(machine)) == {"Keep dates in UTC", "Keep logs in UTC"}
    assert len(set(re.findall(r"\^\w+", note.read_text()))) == 2


@pytest.mark.parametrize("text", [FENCED, SECRET, LONG], ids=["code", "secret", "long"])
def test_an_item_with_more_than_its_entry_is_struck_out_and_never_deleted(machine, note, text):
    type_in(note, text)
    (entry,) = (each for each in holding(machine).values() if each["kind"] == "gotcha")
    marked = note.read_text()
    machine.call("edit_entry", id=entry["id"], retracted=True)
    assert ("~~" in note.read_text(), note.read_text().replace("~~", "")) == (True, marked)
    assert set(holding(machine)) == {"Keep dates in UTC"}
    machine.call("edit_entry", id=entry["id"], retracted=False)
    assert note.read_text() == marked
    machine.call("edit_entry", id=entry["id"], text="Ask first")
    assert text in note.read_text().replace("~~", "")
    assert set(holding(machine)) == {"Keep dates in UTC", "Ask first"}


def test_striking_an_item_out_retracts_it(machine, note):
    note.write_text(typed := re.sub("Keep.*UTC", r"~~\g<0>~~", note.read_text()))
    assert (holding(machine), note.read_text()) == ({}, typed)


def test_an_item_that_was_replaced_holds_when_it_is_typed_again(machine, note):
    type_in(note, "- The feed is slow\n")
    first = holding(machine)["The feed is slow"]["id"]
    machine.call("remember", kind="gotcha", text="The feed is quick", replaces=first)
    note.write_text(f"{note.read_text()}- The feed is slow\n")
    assert "The feed is slow" in holding(machine)


@pytest.mark.parametrize("text", ["```sh make", "~~old~~", "# one", "- two", "> three", "1. four"])
def test_a_statement_that_looks_like_markup_stays_one_item(machine, note, text):
    machine.call("remember", text=text), machine.call("remember", text="Ship on Tuesdays")
    note.write_text(f"{note.read_text()}\n")
    assert set(holding(machine)) == {"Keep dates in UTC", text, "Ship on Tuesdays"}
    assert note.read_text().count("^") == 3
