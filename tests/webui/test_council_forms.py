"""Cancel, drafts, errors and undo on the council's pages."""

import shutil
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.council import BRIEF, deliberating
from tests.support.judge import use_api
from tests.support.mock_model import text
from tests.support.transcripts import SAMPLES


@pytest.fixture
def server(sandbox, model, internet):
    use_api(sandbox, model)
    model.respond = deliberating
    return sandbox.serve()


def field(page, name):
    return page.locator(f"dialog [name={name}]")


def submit(page, **values):
    """Fills in a form, and presses Enter in the last of these fields."""
    for name, value in values.items():
        field(page, name).fill(value)
    field(page, name).press("Enter")


def expect_error(page, name, words):
    expect(field(page, name)).to_have_accessible_description(words)


def expect_toast(page, words):
    expect(page.locator(".toast", has_text=words)).to_be_visible()


def undo(page, words):
    page.locator(".toast", has_text=words).get_by_role("button", name="Undo").click()
    expect_toast(page, "Und")


def decide(page, verdict, why=""):
    press(page, "Decide")
    field(page, "verdict").select_option(verdict)
    field(page, "why").fill(why)


def test_cancelling_a_council_leaves_a_killed_candidate_and_the_typed_brief(server, visit):
    server.call("discover", domain="gardening")
    candidate = server.call("candidates")["candidates"][0]["id"]
    server.call("decide", about=candidate, verdict="killed")
    page = visit(f"explore?candidate={candidate}")
    press(page, "Council")
    expect(page.get_by_role("dialog")).to_contain_text("Frost alarm by mail")
    submit(page, customer="Allotments", competitors="Frost Guard")
    expect_error(page, "competitors", "“Frost” is no link. Give one such as example.com/pricing.")
    submit(page, competitors="")
    expect(page.get_by_role("dialog")).to_contain_text("Starting makes it an idea.")
    press(page, "Cancel")
    expect(field(page, "customer")).to_have_value("Allotments")
    expect(field(page, "competitors")).to_be_focused()
    press(page, "Estimate")
    expect(page.get_by_role("dialog")).to_contain_text("Starting makes it an idea.")
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Estimate")).to_be_focused()
    press(page, "Cancel")
    expect(page.locator(".subpage-head .badge")).to_have_text("killed")
    assert server.call("ls", filter="all")["ideas"] == []

    page.get_by_role("button", name="Make it an idea").dblclick()
    expect(page.locator(".subpage-head")).to_contain_text("Idea #1, in inbox")
    undo(page, "It is idea #1")
    expect(page.locator(".subpage-head .badge")).to_have_text("killed")

    press(page, "Council"), press(page, "Estimate"), press(page, "Start")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_role("button", name="Accept", exact=True).first.dblclick()
    expect(page.get_by_role("region", name="Backlog").get_by_role("link")).to_have_text(["#3"])
    expect(page.locator(".toast")).to_have_text("💡 Saved #3 · Fetch the forecastUndo")


def test_a_failed_discovery_keeps_its_form(server, model, visit):
    model.respond = lambda request: text("{")
    page = visit("explore")
    press(page, "New discovery")
    submit(page, domain="gardening", skills="Python", hours="5-10")
    expect_error(page, "hours", "“5-10” is not one number. Write it like 10 or 7.5.")
    submit(page, hours="7.5")
    expect_toast(page, "Discovery failed")
    page.reload()
    expect_toast(page, "Discovery failed")
    model.respond = deliberating
    press(page, "New discovery")
    expect(field(page, "skills")).to_have_value("Python")
    field(page, "domain").press("Enter")
    press(page, "Keep Seed swap ledger in the library")
    undo(page, "“Seed swap ledger” is in the library")
    page.get_by_role("link", name="Market and sources").click()
    press(page, "Delete the discovery"), press(page, "Delete")
    undo(page, "Deleted the discovery “gardening”")
    expect(page.get_by_role("region", name="gardening").get_by_role("listitem")).to_have_count(3)
    press(page, "New discovery")
    expect(field(page, "domain")).to_have_value("")
    expect(field(page, "hours")).to_have_value("7.5")


def test_deciding_and_testing_an_idea(server, visit):
    server.call("add", text="- Frost alerts\n- Seed ledger")
    page = visit("workspace?tab=validation&about=1")
    head = page.locator(".subpage-head")
    decide(page, "killed", "Nobody asked"), press(page, "Cancel")
    page.evaluate("location.hash = '#/workspace?tab=validation&about=2'")
    expect(head).to_contain_text("Seed ledger")
    press(page, "Decide")
    expect(page.get_by_role("dialog")).to_contain_text("#2 Seed ledger")
    expect(page.get_by_role("dialog")).not_to_contain_text("Bring back what")
    expect(field(page, "verdict")).to_have_value("validated")
    press(page, "Cancel")

    decide(page, "killed"), press(page, "Save")
    expect(head).to_contain_text("Idea #2, dropped")
    decide(page, "validated"), press(page, "Save")
    expect(head).to_contain_text("Idea #2, in inbox")
    undo(page, "#2 is back in the inbox")
    expect(page.locator(".toast")).to_have_text("Undone: Validated: Seed ledger")
    expect(head).to_contain_text("Idea #2, droppedkilled")

    press(page, "Add experiment"), submit(page, name=" ", metric="joined", threshold="0.1")
    expect_error(page, "name", "This cannot be empty.")
    submit(page, name="Landing")
    expect_error(page, "threshold", "0.1 may mean 10% or 0.1%. Write one of those.")
    submit(page, threshold="10%")
    experiments = page.get_by_role("region", name="Experiments")
    expect(experiments).to_contain_text("at least 10%")
    press(page, "Results"), submit(page, text="yes\nperhaps", column="")
    cause = "Line 2 has 'perhaps': no number, yes or no."
    expect_error(page, "text", f"{cause} If it is no result, delete that line.")
    submit(page, text="yes\nno", column="")
    expect_toast(page, "Landing: 50% in 2 rows, passed")
    press(page, "Delete Landing"), press(page, "Delete")
    undo(page, "Deleted “Landing”")
    expect(experiments).to_contain_text("50% in 2 rows")

    press(page, "Add person"), submit(page, person="A gardener")
    expect_toast(page, "Added A gardener")
    press(page, "Add person"), submit(page, person="a gardener")
    expect_error(page, "person", "A gardener is on the list already.")
    press(page, "Cancel")
    assert_usable(page)
    page.set_viewport_size({"width": 390, "height": 760})
    for tab in ("Councils", "Validation", "Decisions"):
        expect(page.get_by_role("link", name=tab, exact=True)).to_be_in_viewport(ratio=1)


def test_lanes_monitors_and_suggestions(sandbox, server, visit):
    page = visit("settings?tab=council")
    press(page, "Add lane"), submit(page, queries="{topic} forum", name="git hub")
    expect_error(page, "name", "The lane “GitHub” has that name already. Choose another.")
    submit(page, name="Forums")
    press(page, "Remove Forums"), undo(page, "Removed Forums")
    expect(page.get_by_role("region", name="Source lanes")).to_contain_text("{topic} forum")

    server.call("monitor", subject="frost", every_days=0)
    page.evaluate("location.hash = '#/explore?tab=radar'")
    press(page, "Watch a topic or a page"), submit(page, subject="Frost")
    expect_error(page, "subject", "That is watched already.")
    submit(page, subject="https://")
    expect_error(page, "subject", "That is no whole address. Give one such as example.com/pricing.")
    press(page, "Cancel")
    page.get_by_label("How often to check frost").select_option("30")
    undo(page, "frost is checked monthly")
    expect(page.get_by_label("How often to check frost")).to_have_value("0")

    shutil.copytree(SAMPLES / "threlmark", sandbox.user / ".threlmark")
    page.evaluate("location.hash = '#/roadmap'")
    press(page, "Other project"), submit(page, project="http://")
    expect_error(page, "project", "That is no whole address. A project's ends in /api/projects/ID.")
    press(page, "Cancel")
    press(page, "Suggest"), submit(page, topic="frost")
    features = page.get_by_role("region", name="Features")
    features.get_by_role("button", name="To inbox").dblclick()
    expect(features).to_contain_text("idea #1")
    undo(page, "Cover reminders is idea #1")
    expect(features.get_by_role("button", name="To inbox")).to_be_visible()


def test_the_list_of_runs_offers_the_rest_and_a_deleted_run_says_so(server, visit):
    runs = [server.call("council", **BRIEF, offline=True)["run"] for _ in range(51)]
    page = visit("workspace")
    press(page, "Show more (50 of 51)")
    page.get_by_role("region", name="Runs").get_by_role("link").nth(50).click()
    expect(page.get_by_role("article")).to_be_visible()
    server.call("delete_run", run=runs[0])
    expect(page.get_by_role("link", name="Back to the list")).to_be_visible()
    expect(page.get_by_role("main")).not_to_contain_text(runs[0])


def test_a_run_under_way_shows_after_a_reload_and_is_not_started_twice(server, model, visit):
    may_answer = threading.Event()
    model.respond = lambda request: may_answer.wait(60) and text("{")
    server.call("council", **BRIEF, wait=False)
    page = visit("workspace")
    expect(page.locator(".toast.working")).to_be_visible()
    press(page, "New council"), submit(page, idea=BRIEF["idea"], title=BRIEF["title"])
    press(page, "Start")
    expect(page.get_by_role("dialog")).to_contain_text("debating this brief already")
    may_answer.set()
    page.reload()
    expect_toast(page, "Resume the run to go on from there.")
    assert len(server.call("list_runs")["runs"]) == 1
