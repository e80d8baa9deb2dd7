from playwright.sync_api import expect

from tests.support.browser import assert_usable
from tests.support.mock_model import refusal, text
from tests.support.sandbox import wait_until


def test_triage_empties_the_inbox_can_be_undone_and_shows_in_the_ledger(visit, server):
    page = visit()
    page.get_by_role("button", name="Triage 4").click()
    expect(page.get_by_role("status")).to_contain_text("Triaged 4 ideas")
    expect(page.locator("[data-lane=do] #idea-14")).to_contain_text("Judged title 14")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("[data-lane=inbox] .card")).to_have_count(3)

    page.get_by_role("link", name="Usage").click()
    expect(page.get_by_role("region", name="Calls")).to_contain_text("1,000")
    expect(page.locator(".chart-bars i")).to_have_count(1)
    assert_usable(page)


def test_a_triage_is_cancelled_or_says_why_it_failed(visit, server, model):
    model.respond = model.hang
    page = visit()
    page.get_by_role("button", name="Triage 4").click()
    wait_until(lambda: model.requests)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("status")).to_have_text("Triage was cancelled.")

    model.respond = lambda request: refusal(401, "invalid x-api-key")
    page.get_by_role("button", name="Triage 4").click()
    expect(page.get_by_role("status")).to_contain_text("ANTHROPIC_API_KEY")
    expect(page.locator("[data-lane=inbox] .card")).to_have_count(3)


def test_an_answer_is_inert_and_its_numbers_open_tickets(visit, model):
    model.respond = lambda request: text("<b>Do</b> #4 first, not #999.")
    page = visit()
    page.get_by_role("button", name="Ask").click()
    page.keyboard.type("what first?\n")
    answer = page.get_by_role("dialog").get_by_role("status")
    expect(answer).to_have_text("<b>Do</b> #4 first, not #999.")
    answer.get_by_role("link").click()
    expect(page.get_by_role("complementary")).to_contain_text("#4")
    assert "what first?" in model.requests[0].said


def test_the_watcher_is_switched_on_and_shows_its_passes(visit):
    page = visit("usage")
    page.get_by_role("switch", name="Watcher").click()
    expect(page.locator(".passes")).to_contain_text("Triaged #12, #14, #15, #16", timeout=30_000)


def test_without_a_model_there_are_no_buttons_for_one(browser, sandbox):
    sandbox.add_samples()
    server = sandbox.serve(env={"IDEAMINE_CLAUDE_BIN": "no-such-program"})
    with browser.new_context() as context:
        page = context.new_page()
        with page.expect_response("**/api/offered"):
            page.goto(server.call("web")["url"])
        page.wait_for_selector(".card")
        expect(page.locator(".model-buttons button")).to_have_count(0)
        page.keyboard.type("gq")
        expect(page.get_by_role("main")).to_contain_text("Builds need Claude Code")
        page.get_by_role("main").get_by_role("link", name="Settings").click()
        page.get_by_role("combobox", name="Builder").select_option("codex")
        page.get_by_role("link", name="Ideas").click()
        expect(page.locator(".model-buttons button")).to_have_text(["Build"])
