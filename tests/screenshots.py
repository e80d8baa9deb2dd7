"""Takes the README's pictures of the real app: `python -m tests.screenshots`."""

import random
import shlex
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

from ideamine.base.clock import shift_time
from tests.benchmarks.hardship import own_account
from tests.support.archives import THEMES
from tests.support.builder import report, shell
from tests.support.desktop import BOX, DASHBOARD, Desktop
from tests.support.judge import verdict
from tests.support.machine import Machine
from tests.support.mock_model import MockModel
from tests.support.sandbox import REPOSITORY
from tests.support.transcripts import write_transcript
from tests.support.vaults import ENGINEERING, write_notes
from tests.support.workshop import Workshop

IMAGES = REPOSITORY / "docs" / "images"
# The project and the tag for each theme's ideas.
_PLACES = {
    "money": ("shop", "billing"),
    "speed": ("shop", "perf"),
    "login": ("shop", "auth"),
    "garden": ("garden", "plants"),
    "cooking": ("meals", "recipes"),
}
_MODELS = {"xs": "haiku", "s": "haiku", "m": "sonnet", "l": "opus"}
# A prompt and its answer, by how many days ago the chat was.
_CHATS = {
    9: ("Move the invoices to their own table", "Moved them, and the migration is tested."),
    6: (
        "Why does checkout time out under load?",
        "The pool ran dry, so I raised it. Retrying failed payments is out of scope for now.",
    ),
    4: ("Add a frost warning to the garden planner", "Added. It is sent at six in the evening."),
    1: ("Add passkeys to the sign-in page", "Registration works. Next: sign in with a passkey."),
}
_SECONDS_TO_SETTLE = 10
_PLANS = """MONTHLY_CENTS = 900


def price(seats):
    return seats * MONTHLY_CENTS
"""
_YEARLY_PLANS = """MONTHLY_CENTS = 900
YEARLY_DISCOUNT = 0.2


def price(seats, period="month"):
    cents = seats * MONTHLY_CENTS
    if period == "year":
        return round(12 * cents * (1 - YEARLY_DISCOUNT))
    return cents
"""
_PLANS_TEST = """from unittest import TestCase

from plans import price


class Prices(TestCase):
    def test_a_month(self):
        self.assertEqual(price(2), 1800)
"""
_YEARLY_TEST = """
    def test_a_year_costs_a_fifth_less(self):
        self.assertEqual(price(1, "year"), 8640)
"""


def fill_two_weeks(sandbox, machine):
    """Fills the archive, the memory and the vault as two weeks of use would."""
    rng = random.Random(3)
    now = datetime.now(UTC)
    ideas = [(text, *_PLACES[theme]) for theme in _PLACES for text in THEMES[theme]]
    rng.shuffle(ideas)
    lanes = ["done"] * 5 + ["doing"] * 3 + ["do", "do", "maybe"] * 5 + ["inbox"] * 7
    days = sorted(rng.choices(range(14), k=len(ideas)), reverse=True)
    for (text, project, tag), lane, days_ago in zip(ideas, lanes, days, strict=True):
        machine.time = shift_time(now.isoformat(), -timedelta(days=days_ago, minutes=5))
        folder = sandbox.user / project
        folder.mkdir(exist_ok=True)
        number = machine.add(text, tags=[tag], project=str(folder))["id"]
        if lane != "inbox":
            size = rng.choice(list(_MODELS))
            title = text[0].upper() + text[1:]
            rating = {"size": size, "model": _MODELS[size], "impact": rng.randint(2, 5)}
            machine.call("save_verdicts", verdicts=[verdict(number, title=title, **rating)])
            machine.call("update", id=number, status=lane)
    machine.call("update", id=list(machine.ideas("do"))[-1], due="3 days")
    machine.call("memory", on=True)
    for days_ago, turns in _CHATS.items():
        day = (now - timedelta(days=days_ago)).date()
        write_transcript(sandbox, f"chat {days_ago}", *turns, day=day, folder=sandbox.user / "shop")
    machine.call("import", source="claude-code")
    machine.call("remember", text="Always run tsc before committing", kind="rule")
    in_the_shop = {"folder": str(sandbox.user / "shop"), "source": "mcp", "session": "today"}
    stopped_at = {"summary": "Passkeys can be registered", "next_steps": ["Sign in with one"]}
    machine.call("save", **stopped_at, caller=in_the_shop)
    write_notes(sandbox.home / "vault", ENGINEERING)
    sandbox.run("index")
    for query in ("checkout outage", "postgres connections", "how to deploy the shop"):
        machine.call("recall", query=query, caller=in_the_shop)


def build_overnight(sandbox, model):
    """Leaves three real builds to review, by a scripted model. Gives the number of the first."""

    def put(path, content):
        return shell(f"printf %s {shlex.quote(content)} > {path}")

    (sandbox.project / "plans.py").write_text(_PLANS)
    (sandbox.project / "test_plans.py").write_text(_PLANS_TEST)
    shop = Workshop(sandbox, model, check="python3 -m unittest")
    scripts = {
        "offer a yearly plan": (
            put("plans.py", _YEARLY_PLANS),
            put("test_plans.py", _PLANS_TEST + _YEARLY_TEST),
            report(summary="`price` now takes a period. A year costs 20% less than twelve months."),
        ),
        "the search page": (put("index.sql", "CREATE INDEX by_name ON goods (name);\n"), report()),
        "passkeys": (report("question", question="Should passwords keep working meanwhile?"),),
    }
    numbers = []
    for words, steps in scripts.items():
        (number,) = (n for n, idea in sandbox.ideas().items() if words in idea["text"])
        shop.script.on(words, *steps)
        assert shop.build(number)["state"] in ("ready", "question")
        numbers.append(number)
    return numbers[0]


def take_screenshots(desktop, build):
    tray = desktop.start_tray("--hidden")
    desktop.icon()
    for name, view in {"home": "home", "builds": f"builds/{build}", "board": "board"}.items():
        tray.call("show", window="dashboard", view=view)
        desktop.await_focus(DASHBOARD)
        window = desktop.windows()[DASHBOARD]
        desktop.xdotool("windowmove", window.id, 0, 24, "windowsize", window.id, 1276, 842)
        desktop.xdotool("mousemove", 0, 0)
        if view == "board":
            desktop.open_box()
            desktop.type("make the site load quicker #perf ")
            desktop.xdotool("windowmove", desktop.windows()[BOX].id, 420, 500)
        time.sleep(_SECONDS_TO_SETTLE)
        desktop.picture(window).save(IMAGES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with own_account() as sandbox, closing(MockModel()) as model:
        with closing(Machine(sandbox.home, sandbox.project)) as machine:
            fill_two_weeks(sandbox, machine)
        build = build_overnight(sandbox, model)
        sandbox.run("install")
        sandbox.run("embed")
        with Desktop(sandbox) as desktop:
            take_screenshots(desktop, build)
