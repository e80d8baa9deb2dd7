"""Due dates, duplicates and source links on the pages."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable, login_link, press
from tests.support.sandbox import wait_until


def in_days(days):
    return str(date.today() + timedelta(days=days))


@pytest.fixture
def server(sandbox):
    return sandbox.serve()


@pytest.fixture
def archive(sandbox, server):
    """Imports ideas, numbered from 1. Each is in the lane that it names, with the given keys."""

    def archive(*ideas):
        records = []
        for number, (lane, keys) in enumerate(ideas, 1):
            at = "2026-01-01T00:00:00.000Z"
            record = {"id": number, "text": f"idea {number}", "status": lane, "created": at}
            if lane in ("do", "maybe", "skip"):
                triage = {"verdict": lane, "impact": 3, "size": "s", "model": "haiku", "at": at}
                record |= {"status": "triaged", "triage": triage}
            records.append(record | keys)
        file = sandbox.root / "ideas.json"
        file.write_text(json.dumps({"version": 1, "next_id": len(ideas) + 1, "ideas": records}))
        sandbox.run("import", "ideas", file)

    return archive


@pytest.mark.parametrize(("zone", "hours"), [("Pacific/Honolulu", -10), ("Pacific/Kiritimati", 14)])
def test_a_due_date_is_a_local_day_and_an_open_page_notices_midnight(
    browser, server, archive, zone, hours
):
    days = ["2031-03-02", "2031-03-05", "2031-03-06", "2031-03-08", "2031-04-01"]
    archive(*[("do", {"due": day}) for day in days], ("done", {"due": "2031-03-02"}))
    with browser.new_context(timezone_id=zone) as context:
        page = context.new_page()
        late = datetime(2031, 3, 5, 23, 50, tzinfo=UTC) - timedelta(hours=hours)
        page.clock.set_fixed_time(late)
        page.goto(login_link(server))
        marks = page.locator(".due .clipped")
        expect(marks).to_have_text(["3 days overdue", "Today", "Tomorrow", "Saturday", "Apr 1"])
        levels = ["overdue", "today", "soon", "soon", "later"]
        expect(page.locator(".due")).to_have_class([f"due {level}" for level in levels])
        assert_usable(page)
        page.clock.set_fixed_time(late + timedelta(minutes=20))
        expect(marks).to_have_text(["4 days overdue", "Yesterday", "Today", "Saturday", "Apr 1"])


def test_a_page_asks_for_the_order_of_a_new_day(visit, server, archive):
    archive(("do", {}))
    page = visit()
    with page.expect_request(
        lambda sent: f'"day":"{in_days(0)}"' in (sent.post_data or "")
    ) as poll:
        pass
    asked = poll.value.post_data_json
    assert not server.call("cards", **asked)["complete"]
    assert server.call("cards", **asked | {"day": in_days(-1)})["complete"]


def test_a_key_dates_several_and_the_ticket_changes_and_clears_a_date(visit, server, archive):
    archive(("do", {}), ("do", {}), ("do", {}))
    page = visit("table")
    for number in (2, 3):
        page.locator(f"#idea-{number} .tick").click()
    page.keyboard.type("dtom\n")
    expect(page.get_by_role("status")).to_contain_text("2 ideas are due")
    assert [server.idea(number)["due"] for number in (1, 2, 3)] == [None, in_days(1), in_days(1)]
    expect(page.locator(".virtual .cell-number")).to_have_text(["#2", "#3", "#1"])

    page.locator("#idea-2").click()
    page.locator("[data-key=due]").click()
    page.keyboard.type("2031-03-05\n")
    expect(page.get_by_role("status")).to_contain_text("#2 is due Wed, Mar 5, 2031")
    expect(page.locator(".history")).to_contain_text("Set the due date to Wed, Mar 5, 2031")
    page.locator(".table-head").get_by_role("button", name="Due").click()
    expect(page.locator(".virtual .cell-number")).to_have_text(["#3", "#2", "#1"])
    page.locator("[data-key=due]").click()
    page.keyboard.type("whenever\n")
    expect(page.get_by_role("dialog")).to_contain_text("'whenever' is no due date")
    page.keyboard.press("Escape")
    press(page, "Clear the due date")
    expect(page.locator(".history")).to_contain_text("Cleared the due date")
    page.keyboard.press("Control+z")
    wait_until(lambda: server.idea(2)["due"] == "2031-03-05")


def test_home_starts_with_what_is_due(visit, archive):
    dated = [("maybe", 7), ("do", -1), ("maybe", 8), ("done", 0)]
    archive(*[(lane, {"due": in_days(days)}) for lane, days in dated])
    page = visit("home")
    first = page.locator(".page section").first
    expect(first.locator(".item-title")).to_have_text(["#2 idea 2", "#1 idea 1"])
    expect(page.get_by_role("region", name="Next").locator(".item-title")).to_have_text(
        ["#3 idea 3"]
    )
    assert_usable(page)
    first.get_by_role("link", name="#2").click()
    expect(page.get_by_label("Title")).to_have_value("idea 2")


def test_a_duplicate_is_merged_by_a_key_or_a_click_or_is_denied(visit, server, archive):
    archive(("do", {}), *[("skip", {"dup_of": 1})] * 3)
    page = visit()
    press(page, "3 duplicates to merge")
    expect(page.locator("#idea-2.current")).to_contain_text("Repeats #1")
    page.keyboard.press("=")
    expect(page.get_by_role("status")).to_contain_text("Merged #2 into #1")
    expect(page.locator("[data-lane=dropped] #idea-2")).not_to_contain_text("Repeats")
    press(page, "Undo")
    expect(page.locator("[data-lane=skip] #idea-2")).to_contain_text("Repeats #1")
    page.locator("#idea-3").get_by_text("Merge").click()
    wait_until(lambda: [n["text"] for n in server.idea(1)["notes"]] == ["Merged from #3: idea 3"])

    page.locator("#idea-4 .card-title").click()
    press(page, "Not a duplicate")
    expect(page.get_by_role("status")).to_contain_text("#4 is no duplicate, and is now in Maybe")
    expect(page.locator("[data-lane=maybe] #idea-4")).not_to_contain_text("Repeats")
    page.keyboard.press("Escape")
    assert_usable(page)


def test_a_merge_is_offered_only_where_it_makes_sense(visit, server, archive):
    originals = [("do", {}), ("done", {}), ("dropped", {}), ("dropped", {"dup_of": 1}), ("do", {})]
    cases = [
        ("skip", 2, ["Repeats #2, doneMerge"]),
        ("do", 2, ["Repeats #2, done"]),
        ("skip", 3, []),
        ("skip", 4, ["Repeats #1Merge"]),
        ("doing", 1, ["Repeats #1"]),
        ("done", 1, []),
        ("skip", 5, ["Repeats #5Merge"]),
    ]
    archive(*originals, *[(lane, {"dup_of": original}) for lane, original, _ in cases])
    page = visit("?parked=1")
    for number, (_, _, marks) in enumerate(cases, len(originals) + 1):
        expect(page.locator(f"#idea-{number}")).to_be_attached()
        expect(page.locator(f"#idea-{number} .duplicate")).to_have_text(marks)
    server.call("rm", ids=[5])
    expect(page.locator("#idea-12 .duplicate")).to_have_count(0)


def test_a_source_is_a_link_only_to_the_web(visit, archive):
    urls = ["https://example.com/acme/shop/issues/12", "javascript:alert(1)"]
    archive(*[("do", {"source_link": {"label": "<b>shop#12</b>", "url": url}}) for url in urls])
    page = visit("idea/1")
    link = page.get_by_role("link", name="<b>shop#12</b>")
    expect(link).to_have_attribute("href", urls[0])
    expect(link).to_have_attribute("rel", "noopener noreferrer")
    page.locator("#idea-2").click()
    expect(page.get_by_label("Title")).to_have_value("idea 2")
    expect(page.locator(".properties")).to_contain_text("<b>shop#12</b>")
    expect(link).to_have_count(0)


def test_the_tag_filter_offers_the_part_before_a_slash(visit, archive):
    archive(("do", {"tags": ["billing/stripe"]}), ("do", {"tags": ["billings"]}))
    page = visit()
    page.wait_for_selector(".card")
    page.keyboard.type("ftbilling\n")
    expect(page.locator(".card .number")).to_have_text(["#1"])


def test_a_published_page_has_the_dates_and_the_order_and_no_more(
    sandbox, browser, server, archive
):
    source = {"label": "secret-repo#1", "url": "https://example.com/secret-repo"}
    archive(("do", {"source_link": source}), ("do", {"dup_of": 1}), ("do", {"due": in_days(0)}))
    server.call("update", id=2, before=1)
    sandbox.run("publish", "--dir", "site")
    file = sandbox.project / "site" / "index.html"
    assert "secret-repo" not in file.read_text()
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(file.as_uri())
        expect(page.locator(".card .number")).to_have_text(["#3", "#2", "#1"])
        expect(page.locator("#idea-2 .duplicate")).to_have_text("Repeats #1")
        expect(page.locator("#idea-3 .due")).to_contain_text("Today")
        page.locator("#idea-3").click()
        expect(page.locator("[data-key=due]")).to_be_disabled()
        expect(page.locator(".properties")).not_to_contain_text("Order")
        page.keyboard.press("Control+k")
        expect(page.get_by_role("dialog")).not_to_contain_text("Move")


def test_a_ticket_follows_the_marks_that_are_typed_into_its_text(visit, server):
    number = server.call("add", text="pay rent")["ideas"][0]["id"]
    page = visit(f"idea/{number}")
    field = page.get_by_label("Text", exact=True)
    expect(field).to_have_value("pay rent")
    field.fill("pay rent due:2099-03-01 @nowhere")
    field.blur()
    expect(page.get_by_role("status")).to_contain_text("There is no project called nowhere.")
    expect(field).to_have_value("pay rent @nowhere")
    assert server.idea(number)["due"] == "2099-03-01"
