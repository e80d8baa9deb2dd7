"""No view of ideas hides one without saying so."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.judge import verdict


@pytest.fixture
def server(sandbox):
    return sandbox.serve()


def test_a_search_and_the_projects_show_what_is_parked_or_removed(visit, server):
    server.call("add", text="- heat the shed\n- zebra crossing\n- zebra stripes", project="/a/barn")
    server.call("update", id=2, status="dropped", project="/a/road")
    server.call("rm", ids=[3])
    page = visit()
    page.set_viewport_size({"width": 390, "height": 760})
    expect(page.locator(".card:visible")).to_have_count(1)
    page.get_by_label("Search ideas").fill("zebra")
    expect(page.locator("[data-lane=dropped] #idea-2")).to_be_in_viewport()
    press(page, "Also found: 1 removed idea")
    expect(page.locator(".virtual .cell-number")).to_have_text(["#3"])

    page = visit("projects")
    tile = page.locator(".tile", has_text="road")
    expect(tile).to_contain_text("1 parked")
    expect(tile).to_contain_text("zebra crossing")
    assert_usable(page)
    tile.get_by_role("link", name="road").click()
    expect(page.locator("#idea-2")).to_be_in_viewport()


def test_a_card_that_waits_on_a_skipped_duplicate_names_the_original(visit, server):
    server.call("add", text="- original\n- duplicate\n- before the original\n- follower")
    server.call("update", ids=[3, 4], waits_on=[2])
    server.call("update", id=1, waits_on=[3])
    server.call("save_verdicts", verdicts=[verdict(2, verdict="skip", dup_of=1)])
    page = visit()
    expect(page.locator("#idea-4 .postponed")).to_have_accessible_name("Waits on #1")
    expect(page.locator("#idea-3")).to_be_visible()
    expect(page.locator("#idea-3 .postponed")).to_have_count(0)


def test_a_list_that_goes_on_says_so_and_offers_the_rest(visit, server):
    server.call("add", text="\n".join(f"- chore {n} #t{n}x" for n in range(60)))
    server.call("update", id=1, tags=list("abcdefgh"), impact=3)
    page = visit("table?lane=do")
    expect(page.locator("#idea-1 .more-tags")).to_have_text("+6")
    expect(page.locator("#idea-1 .more-tags")).to_have_attribute("title", "c, d, e, f, g, h")

    page.keyboard.type("ft")
    options = page.get_by_role("dialog").get_by_role("option")
    page.get_by_role("option", name="Show more (50 of 67)").click()
    expect(options).to_have_count(67)
    page.keyboard.press("Escape")
    page.keyboard.press("Control+k")
    page.keyboard.type("chore")
    page.get_by_role("option", name="Show more (15 of 60)").click()
    expect(page.get_by_role("option", name="Show more (30 of 60)")).to_be_visible()

    for view, label, links in (("projects", "3 of 60", 6), ("matrix", "4 of 59", 1 + 8)):
        page = visit(view)
        press(page, f"Show more ({label})")
        expect(page.locator(".idea-link")).to_have_count(links)
