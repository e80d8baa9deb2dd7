import pytest
from playwright.sync_api import expect

from tests.support.archives import THEMED_LIST
from tests.support.browser import assert_usable
from tests.support.sandbox import wait_until


@pytest.fixture
def server(sandbox):
    """The samples, and from #18 the themed ideas."""
    sandbox.add_samples(), sandbox.add_model()
    server = sandbox.serve()
    server.call("add", text=THEMED_LIST)
    wait_until(lambda: not server.call("embeddings")["waiting"])
    return server


def test_the_search_field_the_palette_and_the_box_find_by_meaning(visit):
    page = visit()
    page.get_by_label("Search ideas").fill("make money")
    expect(page.locator(".card").first).to_contain_text("monetization")
    expect(page.locator("#idea-18")).to_have_attribute("title", "Weak match")

    page.keyboard.press("Control+k")
    page.keyboard.type("sluggish website")
    page.get_by_role("dialog").get_by_role("option", name="page").first.click()
    expect(page.get_by_label("Text", exact=True)).to_be_visible()

    box = visit(window="capture")
    box.keyboard.type("recover my login by mail")
    expect(box.locator(".similar")).to_contain_text("reset a forgotten password")


def test_a_ticket_shows_related_ideas_and_merges_one(visit, server):
    page = visit("idea/4")
    page.get_by_role("button", name="Merge #36 into this idea").click()
    expect(page.locator(".notes")).to_contain_text("Merged from #36: warn the evening")
    page.get_by_role("button", name="Undo").click()
    wait_until(lambda: server.idea(36)["lane"] == "inbox")


def test_each_overview_shows_the_ideas_and_is_usable(visit):
    page = visit("groups")
    expect(page.locator(".tile", has_text="passkeys")).to_contain_text("two-factor")
    assert_usable(page)

    page = visit("matrix")
    expect(page.locator(".quick-win", has_text="#4")).to_be_visible()
    assert_usable(page)

    page = visit("timeline?q=miles")
    expect(page.locator("#idea-7").get_by_role("img", name="Queued")).to_be_visible()
    page.get_by_label("Search ideas").fill("Pantry")
    expect(page.locator("#idea-12 .estimated")).to_be_visible()
    assert_usable(page)

    page = visit("flow")
    expect(page.locator(".figures")).to_contain_text("Captured49Finished2")
    assert_usable(page)

    page = visit("projects")
    expect(page.locator(".tile", has_text="bike-log")).to_contain_text("1 doing1 queued")
    assert_usable(page)
    page.get_by_role("main").get_by_role("link", name="bike-log").click()
    expect(page.locator(".card")).to_have_count(2)

    page = visit("settings?tab=search")
    expect(page.get_by_role("group", name="Search by meaning")).to_contain_text("49 of 49 ideas")
    assert_usable(page)
