"""One press does one thing, to the idea that is in sight, and Ctrl+Z takes back the last one."""

import json

from filelock import FileLock
from playwright.sync_api import expect

from tests.support.browser import press, stop_timers
from tests.support.cards import cards_of
from tests.support.git import start_repository
from tests.support.sandbox import wait_until


def lanes(server, *numbers):
    by_number = {card["id"]: card["lane"] for card in cards_of(server)}
    return [by_number[number] for number in numbers]


def hold(page, key):
    for _ in range(4):
        page.keyboard.down(key)
    page.keyboard.up(key)


def freeze(page):
    """Keeps a page from learning of changes: it does not poll while it is hidden."""
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    page.wait_for_load_state("networkidle")


def test_a_double_click_restores_or_starts_and_does_nothing_else(visit, server):
    server.call("update", id=14, note="stays")
    server.call("rm", ids=[14])
    page = visit("idea/14")
    status = page.locator(".toasts")
    page.get_by_role("button", name="Restore").dblclick(delay=150)
    expect(status).to_contain_text("Restored #14 to Inbox")
    page.get_by_role("button", name="Start").dblclick(delay=150)
    expect(status).to_contain_text("Moved #14 to Doing")
    assert (server.idea(14)["lane"], len(server.idea(14)["notes"])) == ("doing", 1)
    page.keyboard.type("tlate\n")
    expect(status).to_contain_text("Tagged #14 with late")
    page.keyboard.type("tlate\n")
    expect(status).to_contain_text("That changed nothing")
    for _ in range(3):
        page.keyboard.press("Control+z")
    expect(status).to_contain_text("Undid the restoring of #14")
    assert lanes(server, 14) == ["removed"]


def test_a_double_click_in_which_the_mouse_slips_does_no_second_thing(visit, server):
    page = visit("idea/14")
    start = page.get_by_role("button", name="Start")
    box = start.bounding_box()
    # The moment after the click is made to last, since a busy machine may take longer to redraw.
    stop_timers(page)
    page.mouse.click(box["x"] + 16, box["y"] + 10)
    expect(start).to_have_count(0)
    page.mouse.click(box["x"] + 10, box["y"] + 10)
    page.keyboard.press("Control+z")
    expect(page.locator(".toasts")).to_contain_text("Undid")
    assert lanes(server, 14) == ["inbox"]


def test_a_page_that_is_behind_changes_nothing(visit, server):
    server.call("rm", ids=[13, 15])
    board, restoring, purging = visit(), visit("idea/15"), visit("idea/13")
    board.locator("#idea-14").click(modifiers=["Control"])
    board.locator("#idea-16").click(modifiers=["Control"])
    expect(restoring.get_by_role("button", name="Restore")).to_be_visible()
    press(purging, "Purge…")
    freeze(board), freeze(restoring)
    server.call("update", id=14, status="done")
    server.call("restore_ideas", ids=[13, 15])

    board.keyboard.press("4")
    expect(board.locator(".toasts")).to_contain_text("since #14 is in Done by now")
    press(restoring, "Restore")
    expect(restoring.locator(".toasts")).to_contain_text("#15 is not removed")
    press(purging, "Purge for good")
    expect(purging.locator(".toasts")).to_contain_text("Nothing was changed, since #13 is in")
    assert lanes(server, 14, 15, 16) == ["done", "inbox", "inbox"]


def test_keys_act_on_what_is_in_sight_and_an_undo_returns_to_it(visit, server):
    page = visit()
    status = page.locator(".toasts")
    page.locator("#idea-14").click(modifiers=["Control"])
    page.keyboard.press("Control+k")
    page.keyboard.type("#15\n")
    expect(page.get_by_role("group", name="Selection")).to_contain_text("Keys act on #15")
    page.keyboard.press("Delete")
    expect(status).to_contain_text("Removed #15")
    page.keyboard.press("Escape")

    page.get_by_label("Search ideas").fill("frost")
    expect(page.locator("#idea-14")).to_be_hidden()
    expect(page.get_by_role("group", name="Selection")).to_be_hidden()
    page.get_by_label("Search ideas").fill("")
    page.locator("#idea-16").click()
    page.keyboard.press("Escape")
    hold(page, "Delete")
    expect(page.locator("#idea-14.current")).to_be_visible()

    page.keyboard.down("Control"), hold(page, "z"), page.keyboard.up("Control")
    expect(page.locator("#idea-16.current")).to_be_visible()
    page.keyboard.down("Shift"), hold(page, "ArrowRight"), page.keyboard.up("Shift")
    expect(status).to_contain_text("Moved #16 to Do")
    assert lanes(server, 14, 15, 16) == ["inbox", "removed", "do"]


def test_a_key_first_shows_a_card_that_has_scrolled_away(visit, server):
    server.call("add", text="\n".join(f"- filler {n}" for n in range(40)))
    page = visit("table")
    page.wait_for_selector(".virtual [role=row]")
    page.keyboard.press("j")
    number = int(page.locator(".current .cell-number").inner_text()[1:])
    page.locator(".table").evaluate("table => { table.scrollTop = 900 }")
    page.keyboard.press("Delete")
    expect(page.locator(".toasts")).to_contain_text(f"#{number} was out of sight")
    expect(page.locator(".current")).to_be_in_viewport()
    assert lanes(server, number) != ["removed"]


def test_ctrl_z_takes_back_the_last_change_of_any_kind(visit, server):
    server.call("remember", text="Always run the linter", kind="rule")
    page = visit("idea/14")
    status = page.locator(".toasts")
    press(page, "Start")
    expect(status).to_contain_text("Moved #14 to Doing")
    page.evaluate("location.hash = '#/guidance'")
    press(page, "Retract")
    wait_until(lambda: not server.call("rules")["rules"])
    page.keyboard.press("Control+z")
    expect(status).to_contain_text("Undone")
    assert (len(server.call("rules")["rules"]), lanes(server, 14)) == (1, ["doing"])

    page.evaluate("location.hash = '#/idea/15'")
    press(page, "Purge…")
    press(page, "Purge for good")
    expect(status).to_contain_text("Purged #15")
    page.keyboard.press("Control+z")
    expect(status).to_contain_text("no undo. The one before it was: Moved #14 to Doing")
    assert lanes(server, 14) == ["doing"]
    press(page, "Undo that")
    wait_until(lambda: lanes(server, 14) == ["inbox"])


def test_merging_a_done_idea_asks_first_and_says_what_it_carried_over(visit, server):
    server.call("update", id=14, title="Mine", impact=5, status="done")
    page = visit("idea/14")
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    for answer in ("Cancel", "Merge"):
        assert lanes(server, 14) == ["done"]
        page.keyboard.press("Control+k")
        page.keyboard.type("merge into another\n#15\n")
        expect(page.get_by_role("dialog", name="Merge #14 into #15?")).to_contain_text("is done")
        press(page, answer)
    expect(page.locator(".toasts")).to_contain_text("Carried over: title, rating.")
    assert (server.idea(15)["title"], lanes(server, 14)) == ("Mine", ["dropped"])


def test_a_snooze_that_is_not_understood_stays_in_its_field(visit, server):
    page = visit("idea/14")
    press(page, "Snooze")
    page.keyboard.type("1 yeer\n")
    dialog = page.get_by_role("dialog", name="Snooze #14")
    expect(dialog.get_by_role("alert")).to_contain_text("'1 yeer' is no time to come")
    expect(dialog.get_by_role("combobox")).to_have_value("1 yeer")
    for _ in "er":
        page.keyboard.press("Backspace")
    page.keyboard.type("ar\n")
    expect(page.locator(".toasts")).to_contain_text("Snoozed #14 until")
    page.evaluate("location.hash = '#/table?lane=inbox'")
    year = server.idea(14)["snoozed_until"][:3]
    expect(page.locator("#idea-14 .postponed")).to_contain_text(f", {year}")


def test_b_builds_the_best_idea_that_the_filter_shows(sandbox, visit, server):
    start_repository(sandbox)
    server.call("update", ids=[14, 15], project=str(sandbox.project), model="opus")
    server.call("update", id=14, impact=5, size="xs")
    server.call("update", id=15, impact=1, tags=["only-here"])
    page = visit("?tag=only-here")
    expect(page.get_by_role("button", name="Build", exact=True)).to_be_enabled()
    (slots := sandbox.home / "builds").mkdir(exist_ok=True)
    with FileLock(slots / "slot-1.lock"):  # So that the build stays queued.
        page.keyboard.press("b")
        expect(page.locator(".toasts")).to_contain_text("Queued #15 to be built")
        sandbox.run("builds", "cancel", "15")


def test_an_open_ticket_follows_its_idea_to_a_new_number(sandbox, visit, server):
    page = visit("idea/14")
    page.get_by_label("New note").fill("for the labels")
    uid = server.idea(14)["uid"]
    older = {"id": 14, "text": "a stranger", "status": "inbox", "created": "2020-01-01T00:00:00Z"}
    (file := sandbox.root / "other.json").write_text(json.dumps({"version": 1, "ideas": [older]}))
    sandbox.run("import", "ideas", file)
    number = server.call("cat", ids=[uid])["ideas"][0]["id"]
    assert number != 14
    expect(page.locator(".ticket .notes")).to_contain_text("for the labels")
    assert (page.url.endswith(f"/idea/{number}"), server.idea(14)["notes"]) == (True, [])
