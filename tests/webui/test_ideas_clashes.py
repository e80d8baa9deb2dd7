"""What is being typed in a page, while the same thing is changed or removed elsewhere."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.sandbox import wait_until


def typing_in(visit, label, text):
    page = visit("idea/14")
    page.get_by_label(label, exact=True).fill(text)
    return page


def without_news(page):
    """The page then learns of a change only by trying to save."""
    page.route("**/api/cards", lambda route: None)


@pytest.mark.parametrize("name", ["text", "title"])
def test_leaving_a_field_overwrites_nothing_and_shows_both(visit, server, name):
    page = typing_in(visit, name.title(), "mine")
    without_news(page)
    server.call("update", id=14, **{name: "theirs"})
    page.get_by_label("New note").focus()
    expect(page.locator(".clash blockquote")).to_have_text("theirs")
    expect(page.get_by_label(name.title(), exact=True)).to_have_value("mine")
    assert server.idea(14)[name] == "theirs"
    press(page, "Save mine")
    wait_until(lambda: server.idea(14)[name] == "mine")
    expect(page.locator(".clash")).to_have_count(0)


def test_a_clash_shows_at_once_and_survives_closing_the_ticket(visit, server):
    page = typing_in(visit, "Text", "mine")
    server.call("update", id=14, text="theirs")
    expect(page.locator(".clash")).to_contain_text("theirs")
    page.get_by_label("Close the ticket").click()
    press(page, "Open")
    expect(page.get_by_label("Text", exact=True)).to_have_value("mine")
    assert_usable(page)
    press(page, "Take this one")
    expect(page.get_by_label("Text", exact=True)).to_have_value("theirs")
    page.locator(".history summary").click()
    expect(page.locator(".history blockquote")).to_be_visible()


def test_leaving_the_page_keeps_a_text_that_clashes_as_a_note(visit, server):
    page = typing_in(visit, "Text", "mine")
    server.call("update", id=14, text="theirs")
    page.on("dialog", lambda question: question.accept())
    page.reload()
    wait_until(lambda: any(note["text"].endswith(": mine") for note in server.idea(14)["notes"]))
    assert server.idea(14)["text"] == "theirs"


def test_a_title_that_followed_the_pages_own_text_is_no_clash(visit, server):
    page = typing_in(visit, "Text", "a new text")
    held = []
    page.route("**/api/update", lambda route, request: held.append(route), times=1)
    with page.expect_request("**/api/update"):
        page.get_by_label("Title", exact=True).fill("A new title")
    page.keyboard.press("Enter")
    held[0].continue_()
    wait_until(lambda: page.title() and server.idea(14)["title"] == "A new title")
    assert server.idea(14)["text"] == "a new text"


def test_a_stale_control_does_not_overwrite(visit, server):
    page = visit("idea/3")
    size = page.get_by_label("Size")
    expect(size).to_be_visible()
    page.route("**/api/ticket", lambda route: None)
    server.call("update", id=3, size="xl")
    size.select_option("xs")
    expect(page.get_by_text("changed meanwhile to “xl”")).to_be_visible()
    assert server.idea(3)["triage"]["size"] == "xl"
    for impact in ("1", "2"):  # The page's own changes are no clash.
        page.get_by_label("Impact", exact=True).select_option(impact)
    wait_until(lambda: server.idea(3)["triage"]["impact"] == 2)


def test_a_note_survives_the_ideas_removal_and_its_purge(visit, server):
    page = typing_in(visit, "New note", "not lost")
    server.call("rm", ids=[14])
    expect(page.locator(".ticket-problem")).to_contain_text("was removed")
    expect(page.get_by_label("New note")).to_be_visible()
    press(page, "Restore")
    expect(page.locator(".ticket-problem")).to_be_empty()
    press(page, "Add note")
    expect(page.locator(".notes").first).to_contain_text("not lost")

    page.get_by_label("New note").fill("nor this")
    server.call("rm", ids=[14], purge=True)
    expect(page.locator(".ticket-problem")).to_contain_text("was purged")
    expect(page.get_by_label("New note")).to_have_value("nor this")
    expect(page.get_by_label("Text", exact=True)).to_have_value("")


def test_a_form_takes_over_other_fields_and_shows_the_one_that_clashes(visit, server):
    memory = server.call("save", summary="Halfway")["memory"]["id"]
    page = visit(f"memories?memory={memory}")
    press(page, "Edit")
    page.get_by_label("Summary").fill("mine")
    server.call("edit_memory", id=memory, summary="theirs", title="Renamed")
    press(page, "Save")
    expect(page.locator(".clash blockquote")).to_have_text("theirs")
    assert server.call("show_memory", id=memory)["memory"]["summary"] == "theirs"
    press(page, "Save mine")
    expect(page.locator("dialog")).to_have_count(0)
    saved = server.call("show_memory", id=memory)["memory"]
    assert (saved["title"], saved["summary"]) == ("Renamed", "mine")


def test_a_rule_that_was_reworded_meanwhile_is_shown_beside_the_draft(visit, server):
    rule = server.call("remember", kind="rule", text="Always lint", everywhere=True)["entry"]["id"]
    page = visit("guidance")
    press(page, "Edit")
    page.locator("dialog textarea").fill("Always lint first")
    page.keyboard.press("Escape")
    server.call("edit_entry", id=rule, text="Always lint and test")
    expect(page.get_by_text("Always lint and test")).to_be_visible()
    press(page, "Edit")
    press(page, "Bring back what I typed")
    expect(page.locator("dialog textarea")).to_have_value("Always lint first")
    press(page, "Save")
    expect(page.locator(".clash blockquote")).to_have_text("Always lint and test")
    press(page, "Save mine")
    wait_until(lambda: server.call("rules")["rules"][0]["text"] == "Always lint first")
