"""On the memory's pages, one press is one action, which says what it did and can be undone."""

import re
from datetime import date

from playwright.sync_api import expect

from tests.support.browser import assert_usable, hold_next, press, stop_timers
from tests.support.transcripts import write_transcript

CHAT = {"source": "mcp", "session": "chat-one", "folder": "/projects/shop"}


def double_click(page, name):
    """With a pause, in which the page moves something else under the pointer."""
    control = page.get_by_role("button", name=name).first
    control.hover()
    page.mouse.down(), page.mouse.up()
    expect(page.locator(".toast")).to_be_visible()
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)


def test_the_review_acts_only_on_what_is_in_sight_and_follows_changes(server, visit):
    first, second, third, *_ = [each["item"] for each in server.call("review")["due"]]
    lanes = [server.idea(item["key"])["lane"] for item in (first, second)]
    page = visit("review")
    card = page.locator(".review-card")
    expect(card).to_contain_text(server.idea(first["key"])["text"])

    double_click(page, "Drop")
    expect(card).to_contain_text(second["title"])
    expect(page.locator(".toast")).to_contain_text(f"Dropped {first['name']}")
    page.locator(".toast").get_by_role("button", name="Undo").click()
    expect(card).to_contain_text(first["title"])
    page.reload()
    expect(card).to_contain_text(first["title"])

    held = hold_next(page, "update")
    page.keyboard.down("x"), page.keyboard.press("d")
    held().continue_()
    expect(card).to_contain_text(second["title"])
    page.keyboard.down("x"), page.keyboard.up("x")  # A held key repeats.
    page.keyboard.press("u")
    expect(card).to_contain_text(first["title"])
    assert [server.idea(item["key"])["lane"] for item in (first, second)] == lanes

    server.call("update", ids=[first["key"], second["key"]], status="done")
    expect(page.get_by_text(f"{first['name']} has changed meanwhile")).to_be_visible()
    card.get_by_role("link", name=third["title"]).click()
    expect(page.locator(".ticket")).to_contain_text(third["name"])


def test_unrated_work_goes_back_to_the_queue_and_the_review_offers_the_rest(machine, server, visit):
    machine.time = "2020-01-01T09:00:00.000Z"
    idea = machine.add("Sow the rye")
    machine.call("update", id=idea["uid"], status="doing")
    for number in range(10):
        machine.add(f"Weed bed {number}")
    reply = server.call("review")
    listed, further = len(reply["due"]), reply["total"] - len(reply["due"])
    page = visit("review")
    expect(page.locator(".review-card")).to_contain_text("Sow the rye")
    page.keyboard.press("s")
    expect(page.locator(".toast")).to_contain_text("to Do")
    assert server.idea(idea["uid"])["lane"] == "do"
    expect(page.locator(".review-card")).to_contain_text(f"2 of {listed}")
    page.keyboard.type("j" * (listed - 1))
    press(page, f"Review {further} more")
    expect(page.locator(".review-card")).to_contain_text(f"{listed + 1} of {listed + further}")


def test_guidance_takes_one_rule_and_undoes_each_change(server, visit):
    for text in ("Always squash commits", "Never log cards"):
        server.call("remember", kind="rule", text=text, caller={"folder": "/projects/shop"})
    server.call("remember", kind="rule", text="Small diffs", caller=CHAT)
    page = visit("guidance")
    toast = page.locator(".toast")
    rules = page.get_by_role("region", name="Standing rules").locator(".item")
    before = server.call("rules")["rules"]
    for name, said in [
        ("Retract", "Retracted"),
        ("For all", "all projects"),
        ("Accept", "Accepted"),
    ]:
        double_click(page, name)
        expect(toast).to_contain_text(said)
        press(page, "Undo")
        expect(toast).to_contain_text("Undone")
        assert server.call("rules")["rules"] == before
        expect(rules.get_by_role("button", name="For all")).to_have_count(2)
        toast.get_by_role("button", name="Dismiss").click()

    press(page, "Edit")
    field = page.get_by_role("textbox")
    saved = field.input_value()
    field.fill("Thought better of it"), press(page, "Cancel"), press(page, "Edit")
    expect(field).to_have_value(saved)
    expect(page.locator("dialog .subject")).to_contain_text(saved)
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Persona").click(), press(page, "Infer")
    expect(page.get_by_text("Found nothing")).to_be_visible()
    page.get_by_role("link", name="Reminders").click(), press(page, "New reminder")
    page.get_by_label("Remind me to").fill("call Bob"), page.get_by_label("When").fill("soonish")
    page.keyboard.press("Enter")
    expect(page.get_by_label("When")).to_have_accessible_description(
        re.compile("cannot read a time")
    )
    page.get_by_label("When").fill("3 days"), page.keyboard.press("Enter")
    expect(toast).to_contain_text("Saved “call Bob”")


def test_home_accounts_for_all_that_waits(sandbox, server, visit):
    open_ids = [idea["id"] for idea in server.call("ls")["ideas"]]
    server.call("update", ids=open_ids, status="dropped")
    server.call("update", ids=open_ids[:2], status="maybe")
    server.call("update", id=open_ids[0], snooze="1 week")
    for part in ("Customs", "Export", "Freight", "Harbour", "Storage", "Airport"):
        turns = (
            f"Make the {part} rates load from the table",
            f"Done. {part} fees are out of scope here.",
        )
        write_transcript(sandbox, part, *turns, day=str(date.today()))
    server.call("import", source="claude-code")
    unrated = server.call("add", text="Sow the rye")["ideas"][0]["id"]
    server.call("update", id=unrated, status="do")
    page = visit("home")
    waiting = page.get_by_role("region", name="Next")
    expect(waiting).to_contain_text(f"#{open_ids[1]}")
    expect(waiting).to_contain_text("1 more in the queue1 snoozed")
    expect(waiting).to_contain_text("queued without a brief")

    ends = page.get_by_role("region", name="Loose ends").get_by_role("button", name="Accept")
    press(page, "Show more (5 of 6)")
    expect(ends).to_have_count(6)
    double_click(page, "Accept")
    expect(page.locator(".toast")).to_contain_text("to the inbox")
    expect(ends).to_have_count(5)
    press(page, "Undo")
    expect(ends).to_have_count(6)
    assert server.call("ls", filter="inbox")["total"] == 0
    assert_usable(page)


def test_collections_refuse_a_taken_name_and_offer_the_exact_title_first(server, visit):
    keys = [
        server.call("save", title=f"Rye field {n}", summary="The rye field")["memory"]["id"]
        for n in range(21)
    ]
    server.call("add", text="Rye field"), server.call("edit_collection", name="Spring", add=keys)
    page = visit("collections")
    press(page, "New"), page.keyboard.type("spring\n")
    expect(page.locator(".field-error")).to_contain_text("There is a collection Spring")
    press(page, "Cancel"), press(page, "Add to Spring"), page.keyboard.type("zebra")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.get_by_role("combobox").fill("rye field")
    expect(page.get_by_role("option").first).to_contain_text("idea #")
    page.keyboard.press("Enter")
    press(page, "Show more (20 of 22)")
    expect(page.get_by_role("region", name="Spring").get_by_role("listitem")).to_have_count(22)


def test_two_quick_clicks_that_count_as_single_ones_retract_one_rule(server, visit):
    for text in ("Always squash commits", "Never log cards", "Always sign tags"):
        server.call("remember", kind="rule", text=text)
    page = visit("guidance")
    retract = page.get_by_role("button", name="Retract")
    box = retract.first.bounding_box()
    # The moment after the click is made to last, since a busy machine may take longer to redraw.
    stop_timers(page)
    page.mouse.click(box["x"] + 16, box["y"] + 10)
    expect(retract).to_have_count(2)
    page.mouse.click(box["x"] + 10, box["y"] + 10)
    page.keyboard.press("Control+z")
    expect(retract).to_have_count(3)
