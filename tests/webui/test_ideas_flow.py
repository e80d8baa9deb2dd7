"""The figures of Flow and Timeline, at a fixed time and in zones whose clocks have just changed."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from ideamine.base.clock import timestamp
from tests.support.browser import login_link

# Three days after daylight saving time has ended in New York.
NOW = datetime(2025, 11, 5, 15, tzinfo=UTC)


@pytest.fixture
def server(sandbox, machine):
    def at(days_ago):
        machine.time = timestamp(NOW - timedelta(days=days_ago))

    for number, (captured, finished) in enumerate([(23, 3), (5, 3)], 1):
        at(captured)
        machine.add(f"an idea with a title of quite some length, number {number}")
        at(finished)
        machine.call("update", id=number, status="done")
    at(2)
    machine.call("update", id=1, status="reopen")
    machine.call("update", id=2, status="doing")
    machine.call("undo")
    # Just after and just before the midnight that starts the last seven days in New York.
    for time in ("2025-10-30T04:10:00.000Z", "2025-10-30T03:50:00.000Z"):
        machine.time = time
        machine.add(f"captured at {time}")
    return sandbox.serve()


def open_in(context, link):
    page = context.new_page()
    page.clock.set_fixed_time(NOW)
    page.goto(link)
    return page


def bars(page, chart):
    labels = page.get_by_role("figure", name=chart).get_by_role("img")
    return labels.evaluate_all("bars => bars.map(bar => bar.title)")


def total(labels):
    return sum(int(label.rpartition(" ")[2]) for label in labels)


@pytest.mark.parametrize(("zone", "captured"), [("America/New_York", 2), ("Asia/Kathmandu", 3)])
def test_the_bars_of_each_period_add_up_to_its_headline(browser, server, zone, captured):
    with browser.new_context(timezone_id=zone) as context:
        page = open_in(context, login_link(server, "flow"))
        figures = page.locator(".figures")
        expect(figures).to_contain_text("Captured4Finished2Capture to done, median11 days")
        for days, bar_count in [(7, 7), (30, 30), (90, 45), (365, 53)]:
            page.get_by_role("combobox", name="Period").select_option(str(days))
            chart = page.get_by_role("figure", name="Captured")
            expect(chart.get_by_role("img")).to_have_count(bar_count)
            expected = captured if days == 7 else 4
            expect(figures).to_contain_text(f"Captured{expected}Finished2")
            assert (total(bars(page, "Captured")), total(bars(page, "Finished"))) == (expected, 2)
            if days == 7:
                assert bars(page, "Finished")[3] == "Nov 2: Finished 2"
                assert bars(page, "Open ideas")[0].startswith("Oct 30:")


def test_the_published_page_has_the_same_figures(browser, server, sandbox):
    folder = sandbox.user / "published"
    sandbox.run("publish", "--dir", str(folder))
    with browser.new_context() as context:
        shown = []
        for link in (login_link(server, "flow"), f"{(folder / 'index.html').as_uri()}#/flow"):
            page = open_in(context, link)
            expect(page.locator(".figures")).to_contain_text(re.compile("Finished2.*11 days"))
            shown.append([bars(page, chart) for chart in ("Open ideas", "Captured", "Finished")])
        assert shown[0] == shown[1]


def test_on_a_phone_no_label_of_the_timeline_is_cut(visit):
    page = visit("timeline")
    page.set_viewport_size({"width": 390, "height": 760})
    expect(page.locator(".timeline.stacked #idea-3")).to_be_visible()
    labels = page.locator(".timeline-head :is(span, li), #idea-3 .clipped")
    assert labels.count() == 9
    is_cut = "label => label.scrollWidth > label.clientWidth"
    assert labels.evaluate_all(f"labels => labels.filter({is_cut}).length") == 0
