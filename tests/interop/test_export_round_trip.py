"""An export imports again unchanged, and what was edited in it applies as an edit."""

import csv
import io
import json
import os
import re
import time
from contextlib import closing
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from ideamine.base.errors import InvalidInput
from ideamine.interop.backlogs.tables import formulas
from tests.support.machine import Machine

EXTENSIONS = ["md", "csv", "json"]
FORMATS = pytest.mark.parametrize("extension", EXTENSIONS)
PICTURE = {"type": "image/png", "bytes": 900, "width": 40, "height": 30}
PIECES = [
    *"=+-@'\"\\,;|\t\n\r #*_`<>[]&!(＝\u00a0\u2028\ufeff\x1b\x1a\u202e在é🔔",
    *["\n\n", "  \n", "1. ", "007", "1/2", "TRUE", "Mar 1", "sum(A1)", "&#32;", "-->", "sep=;"],
    *["### #1 one", "## Done", "- Added: 2026-10-01 09:00", "[2026-10-01 09:00] ", "- Tags: a"],
    *['<!-- ideamine {"id":1} -->', '"ideamine_checksum"', "word", "#tag", "n/a"],
]
NASTY = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


@pytest.fixture
def other(tmp_path):
    with closing(Machine(tmp_path / "other")) as empty:
        yield empty


@pytest.fixture
def archive(machine, tmp_path):
    """A machine whose ideas have every field between them."""
    record = {
        "id": 1,
        "title": "Night  rates",
        "text": "charge less at night\n\n- from 22:00\n\tuntil six  \n在庫 🔔",
        "status": "triaged",
        "tags": ["billing/stripe", "ui"],
        "project": str(tmp_path / "hotel"),
        "created": "2026-01-02T10:15:30.123Z",
        "triage": {
            "verdict": "maybe",
            "impact": 4,
            "size": "s",
            "model": "opus",
            "by": "haiku",
            "why": "Asked for",
            "brief": "Add a tariff.\nTest it.",
            "at": "2026-01-03T08:00:00Z",
        },
        "notes": [
            {"at": "2026-01-04T08:00:01Z", "text": "first"},
            {"at": "2026-01-04T08:00:02Z", "text": "second\n\nin one minute", "commit": "abc"},
        ],
        "source_link": {"label": "acme/shop#12", "url": "https://example.com/12"},
        "attachments": [{"id": "a" * 64, "name": "board.png", **PICTURE}],
    }
    (file := tmp_path / "start.json").write_text(json.dumps({"ideas": [record]}))
    machine.call("import_ideas", path=str(file))
    for text in ("print labels #office", "=1+1", "shipped", "the same again", "being built"):
        machine.add(text)
    machine.call("update", id=2, due="2027-03-04", waits_on=[1], top=True, snooze="2 weeks")
    machine.call("update", id=4, status="done", note="It is under Reports")
    machine.call("merge", id=5, into=4)
    machine.call("update", id=6, status="doing")
    return machine


def export(machine, path, **arguments):
    machine.call("export", path=str(path), force=True, **arguments)
    return path


def counts(machine, path, **arguments):
    result = machine.call("import_ideas", path=str(path), **arguments)["result"]
    return result["added"], result["changed"], result["unchanged"]


def listed(machine):
    return machine.call("ls", filter="all")["ideas"]


def edit_sheet(path, edit, delimiter=",", encoding="utf-8-sig"):
    """Saves a CSV export again, after `edit` has changed its rows, which it gets by number."""
    rows = {
        int(row["Number"]): row for row in csv.DictReader(io.StringIO(path.read_text("utf-8-sig")))
    }
    edit(rows)
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(next(iter(rows.values()))), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows.values())
    return path


def without(*columns):
    return lambda rows: [row.pop(column) for row in rows.values() for column in columns]


@FORMATS
def test_an_export_gives_the_same_ideas_here_and_elsewhere(archive, other, tmp_path, extension):
    before = listed(archive)
    file = export(archive, tmp_path / f"out.{extension.upper()}")

    assert counts(archive, file) == (0, 0, 6)
    assert listed(archive) == before
    assert counts(other, file) == (6, 0, 0)
    assert listed(other) == before
    assert counts(other, file) == (0, 0, 6)
    assert "checksum" not in json.dumps(other.copy())


@pytest.mark.posix
@FORMATS
def test_an_export_means_the_same_in_another_zone(archive, other, tmp_path, extension):
    def time_zone(name):
        os.environ["TZ"] = name
        time.tzset()

    time_zone("IST-5:30")
    file = export(archive, tmp_path / f"out.{extension}")
    time_zone("EST5EDT")
    assert counts(archive, file) == (0, 0, 6)
    counts(other, file)
    assert listed(other) == listed(archive)


@FORMATS
def test_an_old_export_takes_nothing_back(archive, tmp_path, extension):
    file = export(archive, tmp_path / f"out.{extension}")
    archive.call("update", id=1, text="new words", status="done", note="third", tags=[])
    archive.call("rm", ids=[3])
    before = listed(archive)
    assert counts(archive, file) == (0, 0, 5)
    assert listed(archive) == before


@FORMATS
def test_a_later_export_brings_another_archive_up_to_date(archive, other, tmp_path, extension):
    counts(other, export(archive, tmp_path / f"out.{extension}"))
    archive.call("update", id=1, text="new words", status="done", note="third", tags=[])
    archive.call("update", id=2, due="off", waits_on=[])
    assert counts(other, export(archive, tmp_path / f"out.{extension}")) == (0, 2, 4)
    assert listed(other) == listed(archive)


@FORMATS
def test_references_to_purged_ideas_are_no_edits(archive, tmp_path, extension):
    archive.call("rm", ids=[1, 4], purge=True)
    assert counts(archive, export(archive, tmp_path / f"out.{extension}")) == (0, 0, 4)


@FORMATS
def test_a_lane_alone_has_nothing_of_other_ideas(archive, other, tmp_path, extension):
    archive.call("rm", ids=[6])
    file = export(archive, tmp_path / f"out.{extension}", filter="inbox")
    text = file.read_text("utf-8")
    assert not re.search("(?i)night|shipped|being built|removed|next_id", text)
    assert counts(archive, file) == (0, 0, 2)
    assert counts(other, file) == (2, 0, 0)


@FORMATS
def test_an_export_of_nothing_imports_and_is_replaced(machine, tmp_path, extension):
    file = export(machine, tmp_path / f"out.{extension}")
    assert counts(machine, file) == (0, 0, 0)
    machine.add("night rates")
    machine.call("export", path=str(file))
    assert "night rates" in file.read_text("utf-8")


@FORMATS
def test_only_an_unedited_export_is_replaced(archive, tmp_path, extension):
    file = export(archive, tmp_path / f"out.{extension}")
    file.write_bytes(file.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\n", b"\r\n"))
    archive.call("export", path=str(file))
    exported = file.read_text("utf-8")
    lines = exported.splitlines(keepends=True)
    for text, cause in [
        (exported.replace("Night", "Day"), "was edited"),
        (exported + "mine\n", "was edited"),
        ("".join(lines[:2] + lines[3:]), "was edited"),
        ('{"ideas": []}', "is not an export"),
        ("Title\nmine\n", "is not an export"),
    ]:
        file.write_text(text, "utf-8")
        with pytest.raises(InvalidInput, match=cause):
            archive.call("export", path=str(file))
        assert file.read_text("utf-8") == text


def test_the_command_goes_by_the_extension_or_the_option(sandbox, archive):
    assert "Wrote 6 ideas" in (reply := sandbox.run("export", "out.csv").stdout)
    assert "A backup or a passport carries them" in reply
    saved = (sandbox.project / "out.csv").read_text("utf-8")
    assert saved.startswith("\ufeffNumber,Title,Lane,")
    assert len(list(csv.reader(io.StringIO(saved)))) == 7
    assert sandbox.run("export", "--format", "CSV").stdout == saved
    assert json.loads(sandbox.run("export", "--format", "json").stdout)["ideas"] == listed(archive)
    assert "as Markdown" in sandbox.run("export", "out.txt").stdout
    assert "as CSV" in sandbox.run("export", "out.txt", "--format", "csv").stdout
    assert "6 unchanged" in sandbox.run("import", "ideas", "out.txt").stdout
    assert "no .xlsx files" in sandbox.run("export", "out.xlsx", check=False).stderr


def test_edits_in_a_spreadsheet_apply_once_and_are_undone(archive, tmp_path):
    def edit(rows):
        rows[1] |= {"Text": "new words", "Impact": "5", "Tags": "Pricing", "Waits on": "#6"}
        rows[1]["Notes"] += "\nand a third"
        rows[2] |= {"Lane": "Done", "Due": "", "Project": "hotel"}
        rows[3] |= {"Title": "Sums", "Size": "XL", "Due": "25.12.2027"}
        rows[7] = {"Title": "added by hand", "Lane": "done", "Notes": "why not"}
        rows[8] = rows[6] | {"Number": "", "Title": "a copy", "Text": ""}
        del rows[4]

    before = listed(archive)
    file = edit_sheet(export(archive, tmp_path / "out.csv"), edit)

    assert counts(archive, file, dry_run=True) == counts(archive, file) == (2, 3, 2)
    ideas = archive.ideas()
    first = ideas[1]
    assert (first["title"], first["text"], first["tags"]) == (
        "Night  rates",
        "new words",
        ["pricing"],
    )
    assert (first["triage"]["impact"], first["triage"]["brief"]) == (5, "Add a tariff.\nTest it.")
    assert [note["text"][:6] for note in first["notes"]] == ["first", "second", "and a "]
    assert first["waits_on"] == [ideas[6]["uid"]]
    assert (ideas[2]["lane"], ideas[2]["due"], ideas[2]["project"]) == (
        ("done", None, first["project"])
    )
    assert ideas[2]["closed"]
    assert (ideas[3]["title"], ideas[3]["text"], ideas[3]["due"]) == ("Sums", "=1+1", "2027-12-25")
    assert (ideas[3]["lane"], ideas[3]["triage"]["size"]) == ("do", "xl")
    assert (ideas[7]["text"], ideas[7]["lane"]) == ("added by hand", "done")
    assert [note["text"] for note in ideas[7]["notes"]] == ["why not"]
    assert (ideas[8]["text"], ideas[6]["text"]) == ("a copy", "being built")

    assert counts(archive, file) == (0, 0, 7)
    archive.call("undo")
    assert [idea | {"updated": 0} for idea in listed(archive)] == [
        idea | {"updated": 0} for idea in before
    ]


@pytest.mark.parametrize(
    ("form", "delimiter", "encoding"),
    [
        (lambda y, m, d, time: f"{int(m)}/{int(d)}/{y[2:]} {time.lstrip('0')}", ",", "cp1252"),
        (lambda y, m, d, time: f"{d}/{m}/{y} {time}", "\t", "utf-16"),
        (lambda y, m, d, time: f"{d}.{m}.{y}", ";", "utf-8"),
    ],
    ids=["american", "british", "german, without times"],
)
def test_a_spreadsheets_own_formats_are_no_edits(archive, tmp_path, form, delimiter, encoding):
    def save(rows):
        for row in rows.values():
            for column in ("Due", "Created", "Started", "Closed", "Updated"):
                if row[column]:
                    row[column] = form(*row[column][:10].split("-"), row[column][11:]).strip()
        rows[3]["Due"] = form("2027", "05", "06", "").strip()

    first = archive.idea(1)
    file = edit_sheet(export(archive, tmp_path / "out.csv"), save, delimiter, encoding)
    assert counts(archive, file) == (0, 1, 5)
    assert (archive.idea(1), archive.idea(3)["due"]) == (first, "2027-05-06")


def test_an_edit_in_the_sheet_and_another_here_both_stay(archive, tmp_path):
    file = export(archive, tmp_path / "out.csv")
    edit_sheet(file, lambda rows: [rows[number].update(Due="2027-05-06") for number in (2, 3)])
    archive.call("update", id=3, top=True)
    archive.call("update", id=2, due="2027-09-09")
    for _ in range(2):
        assert archive.call("import_ideas", path=str(file))["result"]["newer_here"] == [2]
        assert (archive.idea(2)["due"], archive.idea(3)["due"]) == ("2027-09-09", "2027-05-06")
        assert archive.idea(3)["placed"]


def test_no_deleted_column_clears_anything(archive, tmp_path):
    columns = export(archive, tmp_path / "out.csv").read_text("utf-8-sig").partition("\n")[0]
    *visible, data = columns.split(",")
    for deleted in [*([column] for column in visible), [data], visible[2:], [data, "Text", "Due"]]:
        file = edit_sheet(export(archive, tmp_path / "out.csv"), without(*deleted))
        assert counts(archive, file) == (0, 0, 6), deleted


def test_without_its_data_an_old_sheet_still_brings_only_its_edits(archive, tmp_path):
    def edit(rows):
        without("ideamine data")(rows)
        rows[1]["Title"] = "Cheap nights"

    file = edit_sheet(export(archive, tmp_path / "out.csv"), edit)
    archive.call("update", id=1, status="done")
    assert counts(archive, file) == (0, 1, 5)
    assert (archive.idea(1)["title"], archive.idea(1)["lane"]) == ("Cheap nights", "done")


@pytest.mark.parametrize(
    ("cells", "complaint"),
    [
        ({"Lane": "soonish"}, "line 3 has 'soonish' under Lane"),
        ({"Project": "nowhere"}, "under Project"),
        ({"Impact": "9"}, "one of 1, 2, 3, 4, 5"),
        ({"Due": "some day"}, "under Due"),
        ({"Due": "5/6/2027"}, "dates=day-first"),
        ({"Waits on": "#99"}, "numbers of ideas"),
        ({"Waits on": "#2"}, "would wait on itself"),
        ({"Number": "9"}, "Sort whole rows"),
        ({"ideamine data": '{"id":1,"ui'}, "is damaged"),
        ({"ideamine data": '{"id":1,"uid":"u","notes":[3]}'}, "is damaged"),
    ],
)
def test_a_cell_that_makes_no_sense_is_named(archive, tmp_path, cells, complaint):
    file = edit_sheet(export(archive, tmp_path / "out.csv"), lambda rows: rows[1].update(cells))
    before = listed(archive)
    with pytest.raises(InvalidInput, match=complaint):
        counts(archive, file)
    assert listed(archive) == before


def test_edits_in_markdown_apply_and_other_text_is_reported(archive, tmp_path):
    file = export(archive, tmp_path / "out.md")
    text = file.read_text("utf-8").replace("- Tags: office\n", "- Note: ask the *printer*\n")
    text = text.replace("## Done\n", "## Done\n\n### Typed here\n") + "\n- a stray bullet\n"
    file.write_text(text.replace("\n", "\r\n"), "utf-8-sig", newline="")

    reply = archive.call("import_ideas", path=str(file))

    assert "1 added, 1 changed, 5 unchanged" in reply["message"]
    assert "text that is no part of an idea (line" in reply["message"]
    second = archive.idea(2)
    assert (second["tags"], second["notes"][0]["text"]) == ([], "ask the *printer*")
    assert (archive.idea(7)["text"], archive.idea(7)["lane"]) == ("Typed here", "done")


def test_the_markdown_of_release_1_comes_in(archive, other, tmp_path):
    text = export(archive, tmp_path / "out.md").read_text("utf-8")
    newer = r"(?m)^(<!-- |- (Due|Waits on|Source):).*\n|&#32;"
    (file := tmp_path / "ideas.csv").write_text(
        re.sub(newer, "", text).replace("&#9;", "\u00a0").replace("Night  ", "Night "), "utf-8"
    )
    shown = ("id", "lane", "tags", "project", "dup_of")
    expected = [[idea.get(key) for key in shown] for idea in archive.ideas().values()]
    archive.call("update", id=1, status="dropped", note="later")

    assert counts(archive, file) == (0, 0, 6)
    assert counts(other, file) == (6, 0, 0)
    assert counts(other, file) == (0, 0, 6)
    assert sorted([idea.get(key) for key in shown] for idea in listed(other)) == sorted(expected)
    first = other.idea(1)
    assert first["text"] == "charge less at night\n\n- from 22:00\n until six\n在庫 🔔"
    assert first["title"] == "Night rates"
    assert first["created"] == "2026-01-02T10:15:00.000Z"
    assert (first["triage"]["impact"], first["triage"]["brief"]) == (4, "Add a tariff.\nTest it.")
    assert [note["text"] for note in first["notes"]] == ["first", "second\n\nin one minute"]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, f"'{text}") for text in ("=1", "+1", "-x", "@a", "\tx", " \n=1", "＝1", "'tis")),
        *((text, f"'{text}") for text in ("007", "1/2", "1e5", "Mar 1", "true", "'=1")),
        ("a;=sum(A1)\n-2+3+cmd|' /C calc'!A0", "a;'=sum(A1)\n'-2+3+cmd|' /C calc'!A0"),
        *((text, text) for text in ("a = b", "list\n- one (or two)\n- three", "2 more", "it's")),
    ],
)
def test_a_cell_stays_text_in_a_spreadsheet(text, cell):
    assert formulas.guard_text(text) == cell
    assert formulas.unguard(cell) == text


_homes = count()


@settings(
    derandomize=True,
    max_examples=6,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # Shrinking so many archives would take minutes.
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(st.tuples(*[NASTY] * 7), min_size=25, max_size=25))
def test_any_text_comes_back_exactly(tmp_path, texts):
    folder = tmp_path / str(next(_homes))
    folder.mkdir()
    records = [
        {
            "id": number,
            "title": title,
            "text": text,
            "tags": [tag],
            "project": project,
            "triage": {"verdict": "do", "brief": brief},
            "notes": [{"at": "2026-10-01T09:00:00Z", "text": note} for note in notes],
        }
        for number, (title, text, tag, project, brief, *notes) in enumerate(texts, 1)
    ]
    (folder / "start.json").write_text(json.dumps({"ideas": records}))
    with closing(Machine(folder / "first")) as first:
        counts(first, folder / "start.json")
        for extension in EXTENSIONS:
            file = export(first, folder / f"out.{extension}")
            assert counts(first, file) == (0, 0, len(texts))
            with closing(Machine(folder / extension)) as empty:
                counts(empty, file)
                assert listed(empty) == listed(first)
    table = csv.reader(io.StringIO((folder / "out.csv").read_text("utf-8-sig")))
    assert not [cell for row in table for cell in row if re.match(r"\t|\s*[=+\-@＝]", cell)]
