"""What a closed dashboard answers when the tray app asks whether it may be unloaded."""

from playwright.sync_api import expect

from tests.support.browser import hold_next, press
from tests.support.sandbox import wait_until


def may_go(page):
    return wait_until(lambda: page.evaluate("viewToResume()"), "the page to have nothing unsaved")


def assert_stays(page):
    # Several times, since a poll that is under way gives the same answer.
    for _ in range(10):
        page.wait_for_timeout(30)
        assert page.evaluate("viewToResume()") is None


def test_a_search_is_resumed_and_a_typed_note_stays_until_it_is_saved(visit, server):
    page = visit("table")
    page.locator("#search").fill("price")
    assert may_go(page) == "#/table?q=price"

    page.evaluate("location.hash = '#/idea/14'")
    page.get_by_label("New note").fill("half a note")
    assert_stays(page)
    page.keyboard.press("Enter")
    assert may_go(page) == "#/idea/14"
    assert server.idea(14)["notes"][-1]["text"] == "half a note"


def test_an_edit_stays_while_it_is_sent_and_after_that_has_failed(visit, server):
    page = visit("idea/14")
    title = page.get_by_label("Title", exact=True)
    expect(title).not_to_have_value("")
    saving = hold_next(page, "update")
    title.fill("A new title")
    title.press("Enter")
    held = saving()
    assert_stays(page)
    held.abort()
    expect(page.get_by_text("Not saved.")).to_be_visible()
    assert_stays(page)
    title.press("Enter")
    may_go(page)
    assert server.idea(14)["title"] == "A new title"


def test_a_setting_stays_only_while_it_is_refused(visit):
    page = visit("settings?tab=memory")
    field = page.get_by_role("textbox", name="Hot for", exact=True)
    field.fill("soon")
    field.press("Enter")
    expect(field).to_have_attribute("aria-invalid", "true")
    assert_stays(page)
    field.fill("3")
    field.press("Enter")
    may_go(page)


def test_the_draft_of_a_form_stays_until_it_is_cancelled(visit, server):
    server.call("remember", kind="rule", text="Always lint", everywhere=True)
    page = visit("guidance")
    press(page, "Edit")
    page.locator("dialog textarea").fill("Always lint first")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert_stays(page)
    press(page, "Edit"), press(page, "Cancel")
    may_go(page)


def test_a_new_idea_may_go_once_the_app_has_its_draft(visit, server):
    page = visit()
    press(page, "New idea")
    page.locator("dialog textarea").fill("water the ferns")
    page.keyboard.press("Escape")
    may_go(page)
    assert server.call("draft")["text"] == "water the ferns"
