"""CSV from a spreadsheet, Jira, Linear, Todoist or Trello comes in as its writer meant it."""

import csv
import io
import zipfile

import pytest

from ideamine.base.errors import InvalidInput

SHEET = [
    ["Task", "Status", "Tags", "Priority", "Due date", "Notes", "Owner"],
    ["Café opening hours", "In progress", "ui, Web shop", "High", "2027-03-25", "one;\ntwo", "ops"],
    ['Print 5" labels, twice', "Done", "", "", "", "", ""],
]


@pytest.fixture
def bring(machine, tmp_path):
    """Imports rows, text or bytes, and returns the reply."""

    def bring(content, name="backlog.csv", **arguments):
        if isinstance(content, list):
            content = as_csv(content)
        if isinstance(content, str):
            content = content.encode()
        (tmp_path / name).write_bytes(content)
        return machine.call("import_ideas", path=str(tmp_path / name), **arguments)

    return bring


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def table(header, *rows):
    """Returns rows for `header`. A name that stands there several times takes a list."""
    names = header.split(",")
    result = [names]
    for row in rows:
        queues = {name: [cell] if isinstance(cell, str) else [*cell] for name, cell in row.items()}
        assert set(queues) <= set(names)
        result.append([queues[name].pop(0) if queues.get(name) else "" for name in names])
    return result


def ideas(machine):
    return sorted(machine.ideas().values(), key=lambda idea: idea["id"])


def each(machine, key):
    return [idea.get(key) for idea in ideas(machine)]


def rated(machine, key):
    """The part of each rating that the file gave."""
    triages = [triage or {"by_hand": []} for triage in each(machine, "triage")]
    return [triage[key] if key in triage["by_hand"] else None for triage in triages]


def counts(reply):
    return tuple(reply["result"][key] for key in ("added", "changed", "unchanged"))


@pytest.mark.parametrize(
    "content",
    [
        as_csv(SHEET),
        as_csv(SHEET, ";").encode("cp1252"),
        as_csv(SHEET, "\t").encode("utf-16"),
        ("sep=|\r\n" + as_csv(SHEET, "|")).encode("utf-8-sig"),
        as_csv(SHEET).replace("\r\n", "\r"),
        as_csv([["Our backlog", "", ""], ["Exported on", "1 May"], [], *SHEET]),
        as_csv([[""] * 9, *(["", *row, ""] for row in SHEET), [""] * 9]),
        as_csv(
            [[name.upper().replace(" ", "_") for name in SHEET[0][:-1]] + ["Owner"], *SHEET[1:]]
        ),
        f"```csv\n{as_csv(SHEET)}```\n",
        as_csv([row[::-1] for row in SHEET]),
        as_csv([*SHEET[:2], SHEET[0], SHEET[2][:2], ["Total", "2"]]),
        as_csv([[as_csv([row]).rstrip("\r\n")] for row in SHEET], ";").replace(
            ",".join(SHEET[0]), f'"{",".join(SHEET[0])}"'
        ),
    ],
    ids=[
        *("plain", "semicolons in a code page", "tabs in UTF-16", "sep", "old Mac", "title rows"),
        *(
            "blank margins",
            "capitals",
            "fenced",
            "reversed",
            "ragged with totals",
            "all in one column",
        ),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(machine, bring, content):
    assert bring(content)["kind"] == "a table"
    first, second = ideas(machine)
    assert first["text"] == "Café opening hours\n\none;\ntwo\n\nOwner: ops"
    assert (first["lane"], first["tags"], first["due"]) == (
        "doing",
        ["ui", "web-shop"],
        "2027-03-25",
    )
    assert first["triage"]["impact"] == 4
    assert first["source_link"] == {"label": "backlog.csv"}
    assert (second["text"], second["lane"]) == ('Print 5" labels, twice', "done")


@pytest.mark.parametrize(
    ("content", "titles"),
    [
        ("cache prices\nretry, then fail\nDone\n", ["cache prices", "retry, then fail", "Done"]),
        ("Title\nretry, then fail\na;b\n", ["retry, then fail", "a;b"]),
        ("first, this\nthen, that\n", ["first, this", "then, that"]),
        ('Title,Status\n"Save" is grey,open\nnext,open\n', ['"Save" is grey', "next"]),
        ('ID,Description\n1,"first line\nsecond"\n', ["first line"]),
        ("Name,Summary,Title\na,b,c\n", ["c"]),
        ("Title,Status\n", []),
    ],
)
def test_the_titles_are_found(machine, bring, content, titles):
    bring(content)
    assert each(machine, "title") == titles


@pytest.mark.parametrize(
    ("content", "likely", "choice", "titles"),
    [
        ("Name,Task,Status\nops,renew,open\n", ["Name", "Task"], "task", ["renew"]),
        ("Title,Title\na,b\n", ["Title", "Title (column 2)"], "Title (column 2)", ["b"]),
        ("Wish,Who,Status,Due\nrenew,ops,open,\n", ["Wish", "Who"], "A", ["renew"]),
        (
            "1\trenew\tTask\n2\tpay\tTask\n",
            ["column 1", "column 2", "column 3"],
            "2",
            ["renew", "pay"],
        ),
        (
            "renew,Done\npay,Open\n",
            ["renew", "Done", "column 1", "column 2"],
            "1",
            ["renew", "pay"],
        ),
        ("Wens;Wie\nrenew;ops\n", ["Wens", "Wie", "column 1", "column 2"], "wens", ["renew"]),
    ],
)
def test_an_unclear_title_is_asked_for(machine, bring, content, likely, choice, titles):
    with pytest.raises(InvalidInput, match='--column "title='):
        bring(content)
    assert bring(content, dry_run=True)["choice"]["unclear"] == {"title": likely}
    assert not ideas(machine)
    bring(content, columns={"title": choice})
    assert each(machine, "title") == titles


def test_a_first_row_of_unknown_words_can_be_called_the_header(machine, bring):
    assert bring("Wensen\nrenew\n", dry_run=True)["choice"]["options"] == {"header": ["yes", "no"]}
    bring("Wensen\nrenew\n", columns={"header": "yes"})
    assert each(machine, "title") == ["renew"]


def test_a_choice_overrules_a_name(machine, bring):
    bring("Title,Status,Phase\nrenew,Done,doing\n", columns={"status": "phase"})
    assert (machine.idea(1)["lane"], machine.idea(1)["text"]) == ("doing", "renew\n\nStatus: Done")
    with pytest.raises(InvalidInput, match=r"no column 'Soon'. Choose from Title, Status"):
        bring("Title,Status\n", columns={"due": "Soon"})
    with pytest.raises(InvalidInput, match="'colour' is no field"):
        bring("Title,Status\n", columns={"colour": "Status"})


@pytest.mark.parametrize(
    "content",
    [
        'Title,Notes\none,fine\n"two,open\nthree,lost\n',
        'Title,Notes\none,fine\ntwo,"open\nthree,"lost"\nfour,too\n',
        'one\n\n"two\nthree\n',
    ],
)
def test_a_quote_that_is_not_closed_swallows_no_rows(machine, bring, content):
    with pytest.raises(InvalidInput, match="line 3 has a quotation mark that is not closed"):
        bring(content)
    assert not ideas(machine)


def test_a_workbook_is_to_be_saved_as_csv(bring):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    for name in ("plan.xlsx", "renamed.csv"):
        with pytest.raises(InvalidInput, match="Save its sheet as CSV"):
            bring(data.getvalue(), name)


def test_a_table_is_known_without_its_extension(bring):
    assert bring(SHEET, "backlog.txt", dry_run=True)["kind"] == "a table"
    assert "Markdown" in bring("- title, status\n- two\n", "list.txt", dry_run=True)["kind"]


def test_nothing_is_lost_silently(machine, bring):
    long = "word " * 40_000
    reply = bring(
        "Title,Status,Priority,Due,Blocked by\n"
        "one,Simmering,Spicy,next spring,the weather,stray\n"
        f",Done,High\ntwo,,,,\n{long}\n"
    )
    assert machine.idea(1)["text"].split("\n") == [
        *("one", "", "Status: Simmering", "Priority: Spicy", "Due: next spring", "column 6: stray"),
        *("", "Blocked by: the weather"),
    ]
    for words in (
        "Simmering",
        "Spicy",
        "next spring",
        "the weather",
        "columns on line 2",
        "title (line 3)",
    ):
        assert words in reply["message"]
    assert machine.idea(3)["text"] + machine.idea(3)["notes"][0]["text"] + " " >= long[:150_000]


@pytest.mark.parametrize(
    ("column", "meanings"),
    [
        ("Done", {"TRUE": "done", "x": "done", "Yes": "done", "✓": "done", "WAHR": "done"}),
        ("Done?", {"FALSE": "inbox", "": "inbox", "no": "inbox", "50%": "inbox", "100%": "done"}),
        ("Completed", {"2026-05-01": "done", "-": "inbox", "done": "done"}),
        (
            "Status",
            {"To Do": "inbox", "3. Done 🎉": "done", "Sprint 2 - done": "done", "Next": "do"},
        ),
        (
            "state",
            {"Won't do": "dropped", "almost done": "inbox", "On hold": "maybe", "WIP": "doing"},
        ),
    ],
)
def test_states(machine, bring, column, meanings):
    bring([["Title", column], *([f"row {n}", cell] for n, cell in enumerate(meanings))])
    assert each(machine, "lane") == list(meanings.values())


@pytest.mark.parametrize(
    ("column", "key", "meanings"),
    [
        ("Priority", "impact", {"P0": 5, "p1": 4, "P2": 3, "P3 - later": 2, "1 - Critical": 5}),
        ("Priority", "impact", {"🔴 High": 4, "low priority": 2, "None": None, "1": 4, "3": 2}),
        ("Priority", "impact", {"1": None, "2": None, "17": None}),
        ("Impact", "impact", {"5": 5, "1": 1, "Medium": 3}),
        ("Story points", "size", {"1": "xs", "2,0": "s", "3": "m", "5": "l", "13": "xl"}),
        ("Effort (hours)", "size", {"0.5": "xs", "8": "m", "2w": "xl"}),
        ("Estimate", "size", {"XL": "xl", "30 min": "xs", "2 days": "l", "3": None}),
    ],
)
def test_ratings(machine, bring, column, key, meanings):
    bring([["Title", column], *([f"row {n}", cell] for n, cell in enumerate(meanings))])
    assert rated(machine, key) == list(meanings.values())


@pytest.mark.parametrize(
    "cell",
    [
        *("2027-03-04", "2027/3/4", "04.03.2027", "4.3.27", "4-Mar-27", "March 4, 2027", "46450"),
        *("Thursday, 4th of March 2027", "04/mars/27 12:00 AM", "4. März 2027", "2027年3月4日"),
        *("Thu Mar 04 2027 00:00:00 GMT+0900 (JST)", "2027-03-05T01:00:00+02:00", "Mar 4"),
    ],
)
def test_dates(machine, bring, cell):
    bring([["Title", "Due"], ["one", cell]])
    assert each(machine, "due") == ["2027-03-04"]


@pytest.mark.parametrize(
    ("due", "created", "expected"),
    [
        ("25/03/2027", "", "2027-04-03"),
        ("3/25/27", "", "2027-03-04"),
        ("", "13/1/26", "2027-04-03"),
    ],
)
def test_the_whole_table_tells_day_from_month(machine, bring, due, created, expected):
    bring([["Title", "Due", "Created"], ["one", "03/04/2027"], ["two", due, created]])
    assert machine.idea(1)["due"] == expected


def test_an_ambiguous_date_is_never_guessed(machine, bring):
    rows = [["Title", "Due"], ["one", "05/05/2027"], ["two", "03/04/2027"]]
    with pytest.raises(InvalidInput, match=r"line 3 has 03/04/2027 under Due.*dates=day-first"):
        bring(rows)
    assert bring(rows, dry_run=True)["choice"]["unclear"] == {"dates": ["day-first", "month-first"]}
    bring(rows, columns={"dates": "month-first"})
    assert each(machine, "due") == ["2027-05-05", "2027-03-04"]


def test_rows_block_each_other_by_id_or_title(machine, bring):
    bring(
        [
            ["ID", "Title", "DependsOn", "Blocks", "URL"],
            ["007", "design, roughly", "", "9", "https://example.com/7"],
            ["8", "build", "Design, roughly", "", "javascript:x"],
            ["9", "ship", "#8/7", ""],
        ]
    )
    design, build, ship = ideas(machine)
    assert (build["waits_on"], ship["waits_on"]) == ([design["uid"]], [design["uid"], build["uid"]])
    assert design["source_link"] == {"label": "backlog.csv 007", "url": "https://example.com/7"}
    assert build["source_link"] == {"label": "backlog.csv 8"}


def test_rows_without_ids_are_found_again(machine, bring):
    rows = [["test", "the cart"], ["test", "the till"], ["pay", ""], ["pay", ""]]
    assert counts(bring([["Title", "Notes"], *rows])) == (4, 0, 0)
    assert counts(bring([["Title", "Notes"], *rows[::-1]], "renamed.csv")) == (0, 0, 4)
    rows[1][1] = "the new till"
    assert counts(bring([["Title", "Notes"], *rows[::-1], ["test", "the door"]])) == (1, 1, 3)
    assert machine.idea(2)["text"] == "test\n\nthe new till"
    assert counts(bring([["Title", "Notes"], ["test", "another thing"]], "other.csv")) == (1, 0, 0)


def test_ids_count_only_within_their_table(machine, bring):
    def numbered(*titles):
        return [["#", "Title"], *enumerate(titles, 1)]

    assert counts(bring(numbered("a", "b", "c"), "bugs.csv")) == (3, 0, 0)
    assert counts(bring(numbered("x", "y"), "wishes.csv")) == (2, 0, 0)
    assert counts(bring(numbered("a", "b", "c, retitled"), "bugs-v2.csv")) == (0, 1, 2)
    # The numbers were only those of the rows.
    assert counts(bring(numbered("first", "x", "y"), "wishes (1).csv")) == (1, 0, 2)
    assert counts(bring(numbered("p", "q", "r"), "bugs.csv")) == (3, 0, 0)
    assert each(machine, "title") == ["a", "b", "c, retitled", "x", "y", "first", "p", "q", "r"]


JIRA = (
    "Summary,Issue key,Issue id,Issue Type,Status,Project name,Priority,Resolution,Assignee,"
    "Assignee Id,Created,Updated,Resolved,Due date,Labels,Labels,Description,"
    "Inward issue link (Blocks),Inward issue link (Blocks),Outward issue link (Blocks),"
    "Outward issue link (Relates),Attachment,Custom field (Rank),Custom field (Story Points),"
    "Comment,Comment,Status Category"
)


def test_jira(machine, bring):
    site = "https://shop.example"
    first = {
        "Summary": "Retry payouts",
        "Issue key": "SHOP-1",
        "Issue id": "10001",
        "Issue Type": "Bug",
        "Status": "With the bank",
        "Status Category": "In Progress",
        "Priority": "Highest",
        "Project name": "Shop",
        "Assignee": "ops",
        "Assignee Id": "5b1",
        "Created": "02/Mar/26 4:49 PM",
        "Due date": "01/Apr/27 12:00 AM",
        "Labels": ["billing", "api"],
        "Description": "It fails.",
        "Custom field (Rank)": "0|i0:",
        "Custom field (Story Points)": "5.0",
        "Inward issue link (Blocks)": ["10002", "SHOP-9"],
        "Outward issue link (Blocks)": "SHOP-3",
        "Outward issue link (Relates)": "SHOP-4",
        "Attachment": f"03/Mar/26 9:00 AM;ops;log.txt;{site}/rest/api/3/attachment/content/1",
        "Comment": [
            "03/Mar/26 12:05 AM;ops;Seen; twice\nso far",
            "04/Mar/26 12:05 PM;712020:0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f;Again",
        ],
    }
    closed = {"Status": "Closed", "Status Category": "Done", "Resolved": "05/Mar/26 10:00 AM"}
    rows = table(
        JIRA,
        first,
        {
            "Summary": "b",
            "Issue key": "SHOP-2",
            "Issue id": "10002",
            "Resolution": "Fixed",
            **closed,
        },
        {"Summary": "c", "Issue key": "SHOP-3", "Resolution": "Won't Do", **closed},
        {"Summary": "d", "Issue key": "SHOP-4", **closed, "Status": "Reopened"}
        | {"Status Category": "To Do"},
    )

    reply = bring(rows)

    assert reply["kind"] == "a Jira export"
    assert (
        "4 columns (Issue id, Project name, Assignee Id, Custom field (Rank))" in reply["left_out"]
    )
    assert each(machine, "lane") == ["doing", "done", "dropped", "inbox"]
    one, two, three, _ = ideas(machine)
    assert one["text"].split("\n") == [
        *("Retry payouts", "", "It fails.", "", "Status: With the bank", "Assignee: ops"),
        "Outward issue link (Relates): SHOP-4",
        f"Attachment: log.txt {site}/rest/api/3/attachment/content/1",
    ]
    assert (one["tags"], one["due"]) == (["bug", "billing", "api"], "2027-04-01")
    assert (one["triage"]["impact"], one["triage"]["size"]) == (5, "l")
    assert (one["created"], two["closed"]) == (
        "2026-03-02T16:49:00.000Z",
        "2026-03-05T10:00:00.000Z",
    )
    assert one["notes"] == [
        {"at": "2026-03-03T00:05:00.000Z", "text": "ops: Seen; twice\nso far"},
        {"at": "2026-03-04T12:05:00.000Z", "text": "Again"},
    ]
    assert one["source_link"] == {"label": "Jira SHOP-1", "url": f"{site}/browse/SHOP-1"}
    assert (one["waits_on"], three["waits_on"]) == ([two["uid"]], [one["uid"]])

    bring("Issue key,Summary\nSHOP-9,the late blocker\n", "Jira (2).csv")
    assert machine.idea(5)["uid"] in machine.idea(1)["waits_on"]
    # An export with fewer columns clears nothing.
    assert counts(bring("Issue key,Summary\nSHOP-1,Retry payouts\n")) == (0, 0, 1)


@pytest.mark.parametrize(
    "content",
    [
        "Résumé,Clé de ticket,État,Création\none,A-1,Terminé(e),05/août/25 2:47 PM",
        "Zusammenfassung;Vorgangsschlüssel:;Status;Erstellt\none;A-1;Fertig;05.08.2025 14:47",
        "Clave de incidencia,Resumen,Estado,Creada\nA-1,one,Finalizada,05/ago/25 2:47 PM",
        "Resumo,Chave da item,Status,Criado\none,A-1,Concluído,05/ago/25 2:47 PM",
    ],
)
def test_jira_in_other_languages(machine, bring, content):
    assert bring(content)["kind"] == "a Jira export"
    (idea,) = ideas(machine)
    assert (idea["text"], idea["lane"], idea["created"][:16]) == ("one", "done", "2025-08-05T14:47")


def test_linear(machine, bring):
    header = (
        "ID,Team,Title,Description,Status,Estimate,Priority,Project,Labels,Cycle Number,Created,"
        "Started,Completed,Canceled,Archived,Due Date,Parent issue,Blocked by,Duplicate of"
    )
    may = "2026-05-01T10:00:00.000Z"
    links = "https://linear.app/rival/issue/X-1/a https://linear.app/shop/issue/ENG-2/b"
    first = {"ID": "ENG-1", "Title": "'-v prints twice", "Description": links, "Status": "Cooking"}
    first |= {"Priority": "Urgent", "Estimate": "2", "Labels": "Bug, Front end", "Started": may}
    first |= {"Created": "Tue Apr 14 2026 08:53:33 GMT+0200 (CEST)", "Blocked by": "ENG-2, ENG-6"}
    reply = bring(
        table(
            header,
            first | {"Due Date": "Mon Mar 01 2027 00:00:00 GMT+0000 (GMT)"},
            {"ID": "ENG-2", "Title": "b", "Status": "Todo", "Priority": "No priority"},
            {"ID": "ENG-3", "Title": "c", "Status": "Live", "Completed": may, "Archived": may},
            {"ID": "ENG-4", "Title": "d", "Status": "Duplicate", "Canceled": may},
            {"ID": "ENG-5", "Title": "e", "Status": "Backlog", "Archived": may},
            {"ID": "ENG-6", "Title": "f", "Status": "Triage", "Parent issue": "ENG-2"},
        )
    )
    assert reply["kind"] == "a Linear export"
    assert each(machine, "lane") == ["doing", "do", "done", "dropped", "dropped", "inbox"]
    assert each(machine, "closed") == [None, None, may, may, may, None]
    one = machine.idea(1)
    assert (one["title"], one["tags"]) == ("-v prints twice", ["bug", "front-end"])
    assert (one["created"], one["started"]) == ("2026-04-14T06:53:33.000Z", may)
    assert (one["due"], one["triage"]["impact"], one["triage"]["size"]) == ("2027-03-01", 5, "s")
    assert one["waits_on"] == [machine.idea(2)["uid"], machine.idea(6)["uid"]]
    assert one["source_link"]["url"] == "https://linear.app/shop/issue/ENG-1"
    assert machine.idea(6)["text"] == "f\n\nParent issue: ENG-2"


def test_todoist(machine, bring):
    header = "TYPE,CONTENT,DESCRIPTION,PRIORITY,INDENT,AUTHOR,DATE,DATE_LANG,DEADLINE"
    task = {"TYPE": "task", "PRIORITY": "4", "INDENT": "1", "AUTHOR": "ops (1)", "DATE_LANG": "en"}
    file = '[[file {"file_name":"a.png","file_url":"https://example.com/a"}]]'
    rows = table(
        header,
        {"TYPE": "meta", "CONTENT": "view_style=list"},
        task | {"CONTENT": "Mail ops@example.com @office", "PRIORITY": "1", "DATE": "tomorrow"},
        {
            "TYPE": "note",
            "CONTENT": f"see {file}",
            "AUTHOR": "ops (1)",
            "DATE": "2026-08-20T10:00Z",
        },
        {},
        {"TYPE": "section", "CONTENT": "Back room"},
        task | {"CONTENT": "Count", "DESCRIPTION": "All of it", "DATE": "every monday"},
        task | {"CONTENT": "Shelves", "INDENT": "2", "PRIORITY": "3", "DATE": "5 Oct"},
        task
        | {"CONTENT": "Top one", "INDENT": "3", "DATE": "Oct 5 2026", "DEADLINE": "2026-10-09"},
    )
    assert bring(rows)["kind"] == "a Todoist export"
    assert each(machine, "text") == [
        "Mail ops@example.com",
        "Count\n\nAll of it\n\nRepeats: every monday",
        "Shelves\n\nPart of: Count",
        "Top one\n\nPart of: Shelves\nPlanned for: Oct 5 2026",
    ]
    assert each(machine, "tags") == [["office"], *[["back-room"]] * 3]
    assert each(machine, "due") == ["2026-10-02", None, "2026-10-05", "2026-10-09"]
    assert rated(machine, "impact") == [5, None, 3, None]
    assert machine.idea(1)["notes"] == [
        {"at": "2026-08-20T10:00:00.000Z", "text": "ops: see a.png https://example.com/a"}
    ]
    machine.wait(days=3)
    assert counts(bring(rows, "Shop [12].csv")) == (0, 0, 4)


def test_trello(machine, bring):
    header = (
        "Card ID,Card Name,Card URL,Card Description,Labels,Members,Due Date,Comment Count,"
        "Last Activity Date,List ID,List Name,Archived,Start Date,Due Complete,Supplier"
    )

    def card(number, list_name, **more):
        known = {"Card ID": f"69a4d2000000000000000{number:03}", "Card Name": f"card {number}"}
        return {**known, "List Name": list_name, "Archived": "false", "Comment Count": "2", **more}

    first = card(
        1, "Kitchen, left", Labels="Bug (red), Big (job) (sky_dark), (green)", Supplier="B"
    )
    first |= {"Card URL": "https://trello.com/c/abc", "Due Date": "2027-03-01T17:00:00.000Z"}
    reply = bring(
        table(
            header,
            first | {"Due Complete": "false"},
            card(2, "Doing"),
            card(3, "Done 🎉", Archived="true"),
            card(4, "To Do", Archived="true"),
            card(5, "To Do") | {"Due Complete": "true"},
        )
    )
    assert reply["kind"] == "a Trello export"
    assert reply["left_out"] == ["1 column (Comment Count)"]
    assert each(machine, "lane") == ["inbox", "doing", "done", "dropped", "done"]
    one = machine.idea(1)
    assert one["tags"] == ["bug", "big-(job)", "green", "kitchen-left"]
    assert (one["text"], one["due"]) == ("card 1\n\nSupplier: B", "2027-03-01")
    assert one["created"] == "2026-03-01T23:55:44.000Z"
    assert one["source_link"] == {"label": "Trello", "url": "https://trello.com/c/abc"}
