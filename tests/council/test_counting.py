"""An experiment's rows are counted right, or the user is asked."""

import base64
import random

import pytest

from ideamine.base.errors import InvalidInput
from ideamine.base.limits import REQUEST_BYTES

THREE = "name,paid/Ann,10/Bob,20/Cy,30"
GROUPS = "name,paid/Ann,10/Bob,20/Cy,30/{0},60/Dee,5/Eve,7/{1},12"
VOTES = "who,paid/a,yes/b,no/c,yes/d,no/e,no"
DIGITS = "who,paid/a,1/b,0/c,1/d,0/e,0"


@pytest.fixture
def count(machine):
    """Rows are parted by /, which keeps a case on one line."""
    machine.add("Frost alerts")

    def count(rows, measure="total", bar=None, **options):
        set_up = {"about": 1, "name": "Orders", "metric": "paid", "threshold": 10} | (bar or {})
        experiment = machine.call("add_experiment", measure=measure, **set_up)["experiment"]["id"]
        text = rows.replace("/", "\n")
        return machine.call("add_results", experiment=experiment, text=text, **options)

    return count


def summary_lines(groups):
    return sorted(row["line"] for each in groups if each["is_a_summary"] for row in each["rows"])


@pytest.mark.parametrize(
    ("rows", "total", "left_out"),
    [
        (f"{THREE}/Total paid,60", 60, [5]),
        (f"{THREE}/,60", 60, [5]),
        (f"{THREE}/Итого,60", 60, [5]),
        (f"{THREE}/Yhteensä:,60", 60, [5]),
        (f"{THREE}//Total,60/Average,20/Count,3/Max,30", 60, [6, 7, 8, 9]),
        ("name,paid/Total,60/Ann,10/Bob,20/Cy,30", 60, [2]),
        ("name,paid/Total,60/Ann,10/Bob,20/Cy,30/Total,60", 60, [2, 6]),
        ("name,paid/Ann,10/Total,10", 10, [3]),
        ("name,paid/Ann,3.33/Bob,3.33/Cy,3.33/Total,10.00", 9.99, [5]),
        ("id,name,paid/1,Ann,10/2,Bob,20/3,Cy,30/,Yhteensä,60", 60, [5]),
        ("day,paid/2026-05-01,10/2026-05-02,20/2026-05-03,30/Yhteensä,60", 60, [5]),
        (GROUPS.format("Subtotal", "Subtotal") + "/Grand total,72", 72, [5, 8, 9]),
        (GROUPS.format("North total", "South total"), 72, [5, 8]),
        ("name,paid/Total N,30/Ann,10/Bob,20/Total S,12/Dee,5/Eve,7", 42, [2, 5]),
        ("name;paid/Ann;1.200,50 €/Bob;(200,50)/Summe;1.000,00 €", 1000, [4]),
        ("name,paid/" + "".join(f"{'x' * n},{n}/" for n in range(1, 13)) + "Kaikki,78", 78, [14]),
    ],
)
def test_a_summary_is_left_out_and_shown(count, rows, total, left_out):
    reply = count(rows)
    assert reply["experiment"]["value"] == total
    assert summary_lines(reply["tally"]["left_out"]) == left_out
    assert f"line {left_out[0]}: " in reply["message"].partition("Left out")[2]


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("name,paid/Ann,10/Bob,10/Cy,10/Dee,10", 40),
        (f"{THREE}/Dee,45", 105),
        (f"{THREE}/,45", 105),
        ("name,paid/Ann,10/,25/Max,25", 60),
        ("id,paid/1,10/2,20/3,30", 60),
        ("day,paid/2026-05-01,10/2026-05-02,20/2026-05-03,30", 60),
        ("name,mail,paid/Ann,a@x.org,10/Bob,b@x.org,20/Cy,c@x.org,30", 60),
        ("rating,paid/Good,10/Poor,30/Average,20/Good,7/Average,9", 76),
        ("name,rating,paid/Ann,Total,10/Bob,Average,25/Cy,Sum,40/Dee,Mean,1", 76),
        ("rating,name,paid/Average,Ann,10/Good,Bob,25/Poor,Cy,40", 75),
        ("source,paid/Search,10/Social media,25/Mail,17", 52),
        ("paid/3/1/2/3/4/2/2/3/3/1", 24),
        ("paid/3/1/1/5/2/5/1/3/4/4/1/4/5", 39),
        ("name,paid/Ann,2/Bob,4/Cy,3/Dee,3/Eve,3/Flo,2/Gus,4/Hal,1", 22),
        ("sep=:/name:paid/Ann:4,5/Bob:8", 12.5),
        ("Paid/name,paid/Ann,4.5/Bob,8", 12.5),
        ("| name | paid |/|---|---|/| Ann | 4.5 |/| Bob | 8 |", 12.5),
        ("name;paid/Ann;1\xa0200,50 ₽/Bob;8 руб.", 1208.5),
        ("paid/₹1,20,000/₹5", 120005),
        ("paid/CHF 1'200.50/CHF 8", 1208.5),
    ],
)
def test_real_rows_all_count(count, rows, total):
    assert count(rows)["experiment"]["value"] == total


@pytest.mark.parametrize(
    ("rows", "lines", "with_them", "without"),
    [
        (THREE, [4], 60, 30),
        (f"{THREE}/Yhteensä,60", [5], 120, 60),
        (f"{THREE}/Keskiarvo,20", [5], 80, 60),
        (f"{THREE}/Lukumäärä,3", [5], 63, 60),
        (f"{THREE}/Yhteensä,60/Keskiarvo,20/Suurin,30", [5, 6, 7], 170, 60),
        (f"{THREE}/Total,55", [5], 115, 60),
        (f"{THREE}/Total,60/VAT,12", [6], 72, 60),
        (f"{THREE}/Yhteensä,60/Dee,7", [5], 127, 67),
        ("name,paid/Yhteensä,65/Ann,10/Bob,20/Cy,35", [2], 130, 65),
        ("rating,paid/Good,10/Poor,30/Average,20", [4], 60, 40),
        ("name,paid/Ann,20/Bob,20/Cy,20/Keskiarvo,20.00", [5], 80, 60),
        (f"{THREE}/Total,60/Total,120", [5], 120, 60),
        ("name,paid/Ann,1/Bob,2/Cy,4/Yhteensä,7", [5], 14, 7),
        ("name,paid/Ann,1/Bob,2/Cy,3/Yhteensä,6/Keskiarvo,2", [5, 6], 14, 6),
        ("name,paid/Yhteensä,7/Ann,1/Bob,2/Cy,4", [2], 14, 7),
        ("name,paid/Ann,1/Bob,2/Cy,6/Keskiarvo,3", [5], 12, 9),
        ("paid/10/20/30/60", [5], 120, 60),
        (GROUPS.format("Pohjoinen", "Etelä") + "/Kaikki,72", [5, 8, 9], 216, 72),
    ],
)
def test_a_row_that_may_be_either_is_asked_about(count, rows, lines, with_them, without):
    with pytest.raises(InvalidInput, match=rf"Line {lines[0]} .*--keep .*--leave-out"):
        count(rows)
    assert summary_lines(count(rows, dry_run=True)["tally"]["unclear"]) == lines
    assert count(rows, keep=lines)["experiment"]["value"] == with_them
    assert count(rows, leave_out=lines)["experiment"]["value"] == without


@pytest.mark.parametrize(
    "rows",
    [
        f"{VOTES}/Kyllä,2",
        f"{VOTES}/Osuus,40%",
        f"{VOTES}/Yes,2/No,3/All,5/Rate,0.4",
        f"{DIGITS}/Kyllä,2",
        f"{DIGITS}/,0.40",
        "who,paid/a,да/b,нет/c,Да/d,нет/e,нет",
    ],
)
def test_a_share_is_of_the_answers_alone(count, rows):
    assert count(rows, "share")["experiment"]["result"] == "40% in 5 rows"


@pytest.mark.parametrize(
    ("rows", "result"),
    [
        ("Toplam,1/a,1/b,0/c,0/d,0", "25% in 4 rows"),
        ("a,0/b,0/c,0/d,0/Σύνολο,0", "0% in 4 rows"),
    ],
)
def test_a_total_of_one_or_none_is_no_answer(count, rows, result):
    assert count(f"who,paid/{rows}", "share")["experiment"]["result"] == result


def test_a_last_one_that_may_be_the_total_is_asked_about(count):
    with pytest.raises(InvalidInput, match="--leave-out 5"):
        count("who,paid/a,1/b,0/c,0/Yhteensä,1", "share")


@pytest.mark.parametrize(("yes", "no"), [("yes", "no"), ("1", "0")])
def test_the_answer_average_to_another_question_is_no_summary(count, yes, no):
    rows = [f"{'Average' if n % 2 else 'Good'},{yes if n in (0, 2) else no}" for n in range(20)]
    reply = count("/".join(["rating,paid", *rows]), "share")
    assert reply["experiment"]["result"] == "10% in 20 rows"


def test_no_total_is_counted_and_no_result_is_dropped_unasked(count):
    chance = random.Random(1)
    for _ in range(40):
        values = [chance.choice([5, 10, 20, 30]) for _ in range(chance.randint(2, 7))]
        rows = "/".join(["name,paid", *(f"{'x' * n},{v}" for n, v in enumerate(values, 1))])
        assert summary_lines(count(rows, dry_run=True)["tally"]["left_out"]) == []
        tally = count(f"{rows}/Kaikki,{sum(values)}", dry_run=True)["tally"]
        assert len(values) + 2 in summary_lines(tally["unclear"] + tally["left_out"]), rows


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ('name,paid/"Ann,10/Bob,20/Cy,35', {}, "Line 2 has a quotation mark"),
        ("paid/yes///yes", {"measure": "share"}, "blank"),
        (f"{VOTES}/f,7", {"measure": "share"}, "Line 7 has '7'. A share needs"),
        ("paid/5€50", {}, "no number"),
        (THREE, {"keep": [9]}, "line 9"),
        (THREE, {"keep": [4], "leave_out": [4]}, "both"),
    ],
)
def test_rows_that_cannot_be_counted_are_named(count, rows, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        count(rows, **options)


@pytest.mark.parametrize(
    ("rows", "measure", "bar", "said"),
    [
        ("yes/" * 250 + "no/" * 2251, "share", {}, "failed. 9.996% in 2,501 rows"),
        ("yes/" * 250 + "no/" * 2249, "share", {"at_most": True}, "failed. 10.004% in"),
        ("yes/no/no", "share", {"threshold": 33.333}, "passed. 33.333% in"),
        ("0.99996", "mean", {"threshold": 1}, "failed. 0.99996 in"),
        ("0.00001", "mean", {}, "failed. 0.00001 in"),
        ("0.1/0.2", "total", {"threshold": 0.3, "at_most": True}, "passed. 0.3 in"),
        ("10", "total", {"threshold": 10.001}, "at least 10.001 for"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_figure_never_contradicts_its_verdict(machine, count, rows, measure, bar, said):
    reply = count(rows, measure, bar)
    assert said in reply["message"]
    assert reply["experiment"]["result"] in machine.call("export_validation")["message"]


@pytest.fixture
def experiment(sandbox):
    sandbox.run("add", "Frost alerts")
    bar = ["--metric", "оплата", "--threshold", "50", "--measure", "total"]
    return sandbox.json("validate", "experiment", "1", "Orders", *bar)["experiment"]["id"]


def test_the_command_asks_takes_the_answer_and_keeps_the_rows(sandbox, experiment):
    rows = "имя;оплата\nАнна;10\nБорис;20\nГалина;\nВера;30\n".encode("cp1251")
    command = ("validate", "results", experiment, "-")
    asked = sandbox.run(*command, stdin=rows, check=False)
    assert (asked.returncode, asked.stderr.count("\n")) == (1, 1)
    assert all(part in asked.stderr for part in ("Вера;30", "--keep 5", "--leave-out 5"))
    assert "No results yet" in sandbox.run("validate", "show", "1").stdout

    assert sandbox.json(*command, "--keep", "5", stdin=rows)["tally"]["used"]["lines"] == "2-3, 5"
    shown = sandbox.run("validate", "show", "1").stdout
    assert "60 in 3 rows" in shown
    assert "Left out: 1 row (no answer)\n  line 4: Галина;" in shown


def test_a_request_that_is_repeated_appends_once(sandbox, experiment):
    server, caller = sandbox.serve(), {"change_id": "1" * 32}
    for _ in range(2):
        reply = server.call(
            "add_results", experiment=experiment, text="7", append=True, caller=caller
        )
    assert reply["experiment"]["result"] == "7 in 1 row"


def test_a_file_can_have_two_mebibytes_by_every_way(sandbox, experiment):
    row = b"x" * 1021 + b",1\n"
    rows = ("name,оплата\n".encode() + row * 2047).ljust(REQUEST_BYTES, b"\n")
    command = ("validate", "results", experiment, "-")
    assert "2,047 in 2,047 rows" in sandbox.run(*command, stdin=rows).stdout
    server = sandbox.serve()
    assert "2,047 in 2,047 rows" in sandbox.run(*command, stdin=rows).stdout
    assert "can have 2 MiB" in sandbox.run(*command, stdin=rows + b"\n", check=False).stderr
    for given in ({"file": base64.b64encode(rows).decode()}, {"text": rows.decode()}):
        reply = server.call("add_results", experiment=experiment, **given)
        assert reply["experiment"]["value"] == 2047
