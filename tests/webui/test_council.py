import shutil
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.council import BRIEF, deliberating, step_of
from tests.support.internet import COMPLAINT, OFFER
from tests.support.internet import page as web_page
from tests.support.judge import use_api
from tests.support.mock_model import text
from tests.support.transcripts import SAMPLES


@pytest.fixture
def server(sandbox, model, internet):
    use_api(sandbox, model)
    model.respond = deliberating
    return sandbox.serve()


def fill(page, **fields):
    for name, value in fields.items():
        page.locator(f"dialog [name={name}]").fill(value)


def test_a_council_from_a_ticket_assembles_fails_resumes_and_files(server, model, visit):
    may_fail = threading.Event()

    def respond(request):
        is_last = step_of(request) == "synthesis"
        return text("{") if is_last and may_fail.wait(60) else deliberating(request)

    model.respond = respond
    server.call("add", text=BRIEF["idea"])
    page = visit("idea/1")
    press(page, "Convene the council")
    page.get_by_label("Research it").check()
    press(page, "Estimate")
    expect(page.get_by_role("dialog")).to_contain_text("5 model calls")
    assert model.requests == []
    press(page, "Start")
    expect(page.get_by_role("article")).to_contain_text("4 of 5 steps are done")
    may_fail.set()
    expect(page.locator(".notice.problem")).to_contain_text("The synthesis failed")
    model.respond = deliberating
    press(page, "Resume"), press(page, "Accept all as ideas")
    expect(page.get_by_role("region", name="Backlog").get_by_role("link")).to_have_text(
        ["#2", "#3"]
    )
    page.get_by_role("link", name="Competitors").click()
    expect(page.get_by_role("article")).to_contain_text(OFFER)
    press(page, "Run again"), press(page, "Start")
    expect(page.get_by_role("link", name="Changes")).to_be_visible()
    assert_usable(page)


def test_a_worksheet_is_repeated_with_models_only_by_its_own_button(server, model, visit):
    worksheet = f"workspace?run={server.call('council', **BRIEF, offline=True)['run']}"
    for name, estimate in (("Run again", "No model takes part"), ("Run with models", "5 model")):
        press(page := visit(worksheet), name)
        expect(page.get_by_role("dialog")).to_contain_text(estimate)
    assert model.requests == []


def test_discovering_comparing_and_validating(server, visit, tmp_path):
    page = visit("explore")
    press(page, "New discovery"), fill(page, domain="gardening"), press(page, "Research")
    press(page, "Keep Frost alarm by mail in the library")
    for title in ("Frost alarm by mail", "Seed swap ledger"):
        page.get_by_label(f"Compare {title}").check()
    assert_usable(page)
    page.get_by_role("link", name="Compare 2").click()
    expect(page.locator("article thead").first).to_contain_text("Seed swap ledger")
    page.get_by_role("link", name="Library").click()
    page.get_by_role("link", name="Frost alarm by mail").click()
    expect(page.get_by_role("article")).to_contain_text(COMPLAINT)

    page.get_by_role("link", name="Validate").click()
    press(page, "Add experiment"), fill(page, name="Landing", metric="joined", threshold="50")
    press(page, "Save"), press(page, "Results")
    (results := tmp_path / "results.csv").write_text("who;joined\na;yes\nb;no\n")
    page.get_by_label("CSV file").set_input_files(results), press(page, "Save")
    expect(page.get_by_role("region", name="Experiments")).to_contain_text("passed")
    press(page, "Add person"), fill(page, person="A gardener"), press(page, "Save")
    page.get_by_label("Status of A gardener").select_option("interviewed")
    expect(page.get_by_role("region", name="Insights")).to_contain_text("1 interviewed")
    press(page, "Decide"), fill(page, why="Half joined"), press(page, "Save")
    expect(page.get_by_role("region", name="Decisions")).to_contain_text("Validated: Frost alarm")
    assert_usable(page)
    with page.expect_download() as download:
        press(page, "Export")
    assert "Half joined" in download.value.path().read_text()


def test_the_radar_charts_what_changed(visit, internet):
    page = visit("explore?tab=radar")
    press(page, "Watch a topic or a page"), fill(page, subject=f"{internet.url}/pricing")
    press(page, "Watch")
    expect(page.get_by_text("First reading")).to_be_visible()
    internet.replies["/pricing"] = web_page("Now &lt;img src=x&gt; is free.")
    press(page, "Check now")
    expect(page.get_by_text("Added: Now <img src=x> is free.")).to_be_visible()
    expect(page.get_by_role("figure").get_by_role("img")).to_have_count(2)
    assert_usable(page)


def test_a_lane_that_cannot_work_is_off_and_says_why(visit):
    page = visit("settings?tab=council")
    lanes = page.get_by_role("region", name="Source lanes")
    expect(lanes).to_contain_text("Off. Reddit lets no program read its pages")
    expect(lanes.get_by_role("switch", name="Use Reddit")).not_to_be_checked()
    expect(lanes.get_by_role("switch", name="Use Reddit")).to_be_disabled()
    expect(lanes.get_by_role("button", name="Reset")).to_have_count(0)
    lanes.get_by_role("switch", name="Use GitHub").click()
    expect(lanes.get_by_role("button", name="Reset GitHub")).to_be_visible()
    assert_usable(page)


def test_a_suggestion_goes_to_threlmark_and_lanes_are_edited(sandbox, visit, internet):
    shutil.copytree(SAMPLES / "threlmark", sandbox.user / ".threlmark")
    page = visit("settings?tab=council")
    press(page, "Edit GitHub"), fill(page, queries="{topic} stars:>50"), press(page, "Save")
    page = visit("roadmap")
    press(page, "Suggest"), fill(page, topic="frost"), press(page, "Research")
    press(page, "To Threlmark")
    expect(page.get_by_role("region", name="Features")).to_contain_text("in Threlmark's inbox")
    expect(page.get_by_role("region", name="Features")).to_contain_text("(news.ycombinator.com)")
    expect(page.get_by_role("region", name="Source lanes")).to_contain_text("Reddit: off.")
    assert internet.asked("/github/search/repositories")[0]["q"] == "frost stars:>50"
    assert_usable(page)
