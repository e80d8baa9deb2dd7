import re

from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.sandbox import wait_until

# The pages of release 1.0.0, and the Builds page.
VIEWS = """home review board table groups matrix projects timeline flow builds notes brain designs
    reorganize memories collections guidance activity explore workspace roadmap usage settings"""
OVERFLOW = "(bar) => [bar.scrollHeight - bar.clientHeight, bar.scrollWidth - bar.clientWidth]"


def sidebar(page):
    return page.get_by_role("navigation", name="ideamine", exact=True)


def test_every_page_is_at_most_two_clicks_away_and_keeps_its_url(visit):
    page = visit("board?tag=ui")
    press(page, "More")
    reached = set()
    for title in "Home Ideas Progress Builds Notes Memory Council Usage Settings".split():
        entry = sidebar(page).get_by_role("link", name=title, exact=True)
        entry.click()
        expect(entry).to_have_attribute("aria-current", "page")
        tabs = page.get_by_role("navigation", name=f"Pages of {title}").get_by_role("link")
        for tab in tabs.all() or [entry]:
            tab.click()
            expect(tab).to_have_attribute("aria-current", "page")
            expect(page.get_by_role("main").locator(".view > .toolbar h1")).to_have_count(1)
            expect(entry).to_have_attribute("aria-current", "page")
            assert "tag=ui" in page.url
            reached.add(re.search(r"#/(\w*)", page.url)[1] or "board")
    assert reached == set(VIEWS.split())


def test_a_part_is_folded_until_it_is_used(visit, server):
    page = visit()
    more = sidebar(page).get_by_role("group", name="More")
    expect(more.get_by_role("link", include_hidden=True)).to_have_text(
        ["Builds", "Notes", "Memory", "Council"]
    )
    expect(more.get_by_role("link")).to_have_count(0)

    server.call("remember", text="Always run tsc before committing", kind="rule")
    expect(sidebar(page).get_by_role("link", name="Memory")).to_be_visible()
    page.keyboard.type("gw")
    expect(more.get_by_role("link")).to_have_text(["Council"])

    press(page, "More")
    page.reload()
    expect(more.get_by_role("link")).to_have_text(["Builds", "Notes", "Council"])


def test_the_sidebar_fits_a_laptop_and_says_what_it_leaves_out(visit, server, sandbox):
    for number in range(14):
        folder = sandbox.user / f"project{number:02}"
        folder.mkdir()
        server.call("add", text=f"idea {number} #topic{number:02}", project=str(folder))
    page = visit("usage")
    press(page, "More")
    rest = sidebar(page).get_by_role("button", name=re.compile(r"All \d+ tags"))
    for height in (1000, 720, 650, 600):
        page.set_viewport_size({"width": 1280, "height": height})
        expect(rest).to_be_in_viewport()
        wait_until(lambda: sidebar(page).evaluate(OVERFLOW) == [0, 0])
    rest.click()
    page.get_by_role("dialog").get_by_role("option", name="topic13").click()
    expect(page.get_by_role("main").get_by_role("option")).to_have_count(1)
    assert_usable(page)


def test_no_tab_is_out_of_sight_on_a_phone(visit):
    page = visit()
    page.set_viewport_size({"width": 390, "height": 760})
    for view in "workspace explore guidance activity builds settings brain memories".split():
        page.evaluate("(view) => location.hash = `#/${view}`", view)
        expect(page.get_by_role("heading", level=1, name=view)).to_be_attached()
        links = page.locator(".sidebar a:visible, .place-tabs a:visible, .tabs a")
        assert page.locator(".tabs a").count() > 1
        for link in links.all():
            expect(link).to_be_in_viewport(ratio=1)
