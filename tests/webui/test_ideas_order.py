"""The user's own order on the pages."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable, hold_next, press
from tests.support.cards import cards_of
from tests.support.pictures import upload
from tests.support.sandbox import wait_until


@pytest.fixture
def server(sandbox):
    """Do has #1 to #5 in that order, and the inbox has #7 and #6."""
    server = sandbox.serve()
    server.call("add", text="\n".join(f"- idea {number}" for number in range(1, 8)))
    server.call("update", ids=[1, 2, 3, 4, 5], status="do")
    return server


def stored(server, lane="do"):
    return [idea["id"] for idea in server.call("ls", filter=lane, limit=1000)["ideas"]]


def placed(server):
    return {card["id"] for card in cards_of(server) if card["place"][0] == 1}


def expect_lane(page, numbers, lane="do"):
    expect(page.locator(f"[data-lane={lane}] .card .number")).to_have_text(
        [f"#{number}" for number in numbers]
    )


def pick_up(page, number):
    page.locator(f"#idea-{number} .card-title").hover()
    page.mouse.down()


def aim(page, number, side):
    box = page.locator(f"#idea-{number}").bounding_box()
    page.mouse.move(box["x"] + 60, box["y"] + (10 if side == "above" else box["height"] - 10))
    return box


def test_a_card_lands_on_the_line_and_one_undo_takes_all_back(visit, server):
    page = visit()
    pick_up(page, 5)
    third = aim(page, 3, "above")
    assert 0 < third["y"] - page.locator(".drop-line").bounding_box()["y"] <= 6
    page.mouse.up()
    expect(page.get_by_role("status")).to_contain_text("Moved #5 after #2")
    assert stored(server) == [1, 2, 5, 3, 4]
    expect_lane(page, [1, 2, 5, 3, 4])
    expect(page.locator("#idea-5").get_by_label("Placed by hand")).to_be_visible()
    press(page, "Undo")
    expect_lane(page, [1, 2, 3, 4, 5])
    assert placed(server) == set()

    page.locator("#idea-1").click()  # It was pinned, and unpinned again.
    expect(page.locator(".history li span")).to_have_text(["Moved to Do", re.compile("Captured")])
    page.locator("#idea-5").click()
    expect(page.locator(".history")).to_contain_text("Put back in the automatic order (undo)")
    expect(page.locator(".history")).to_contain_text("Placed by hand")


def test_ticked_cards_of_two_lanes_land_together_among_filtered_ones(visit, server):
    server.call("update", ids=[2, 4, 5, 6], tags=["billing/stripe"])
    page = visit("?tag=billing")
    for number in (5, 6):
        page.locator(f"#idea-{number}").click(modifiers=["Control"])
    pick_up(page, 6)
    aim(page, 4, "above")
    page.mouse.up()
    expect(page.get_by_role("status")).to_contain_text("Moved 2 ideas to Do, after #2")
    assert stored(server) == [1, 2, 6, 5, 3, 4]
    expect_lane(page, [2, 6, 5, 4])


def test_a_drop_that_aims_at_no_new_position_places_nothing(visit, server):
    server.call("update", id=5, status="done")
    page = visit()
    pick_up(page, 3)
    aim(page, 2, "below")
    page.mouse.up()
    page.locator("#idea-6").drag_to(page.locator("[data-lane=do] h2"))
    below_the_cards = {"x": 60, "y": 600}
    page.locator("#idea-7").drag_to(page.locator("[data-lane=do]"), target_position=below_the_cards)
    expect_lane(page, [1, 2, 3, 4, 6, 7])
    page.locator("#idea-1").drag_to(page.locator("#idea-5"))
    wait_until(lambda: stored(server) == [2, 3, 4, 6, 7])
    assert placed(server) == set()


def test_a_long_lane_scrolls_under_a_dragged_card(visit, server):
    added = server.call("add", text="\n".join(f"- more {number}" for number in range(33)))
    server.call("update", ids=[idea["id"] for idea in added["ideas"]], status="do")
    page = visit()
    pick_up(page, 1)
    lane = page.locator("[data-lane=do]").bounding_box()
    page.mouse.move(lane["x"] + 60, lane["y"] + lane["height"] - 4)
    expect(page.locator("#idea-40")).to_be_in_viewport(ratio=1)
    expect(page.locator("#idea-1")).to_have_count(0)
    aim(page, 38, "below")
    page.mouse.up()
    wait_until(lambda: stored(server)[-4:] == [38, 1, 39, 40])


def test_keys_run_ahead_of_the_server_and_the_cursor_follows(visit, server):
    page = visit()
    page.set_viewport_size({"width": 1280, "height": 340})
    page.wait_for_selector(".card")
    held = hold_next(page, "update")
    page.keyboard.type("jl")
    page.keyboard.down("Alt")
    for _ in range(6):  # Held, and for longer than the lane is.
        page.keyboard.down("ArrowDown")
    page.keyboard.up("ArrowDown")
    page.keyboard.press("ArrowUp")
    page.keyboard.up("Alt")
    expect_lane(page, [2, 3, 4, 1, 5])
    expect(page.locator("#idea-1.current")).to_be_in_viewport(ratio=1)
    held().continue_()
    expect(page.get_by_role("status")).to_contain_text("Moved #1 before #5")
    assert stored(server) == [2, 3, 4, 1, 5]

    page.keyboard.press("ArrowDown")
    page.keyboard.press("Alt+Shift+ArrowUp")
    expect(page.get_by_role("status")).to_contain_text("Moved #5 to the top")
    assert server.call("next")["idea"]["id"] == 5
    page.keyboard.press("0")
    expect(page.get_by_role("status")).to_contain_text("Put #5 back in the automatic order")
    expect_lane(page, [2, 3, 4, 1, 5])


def test_a_selection_gathers_and_other_views_have_the_same_order(visit, server):
    page = visit("table?lane=do")
    for number in (3, 5):
        page.locator(f"#idea-{number} .tick").click()
    page.keyboard.press("Control+k")
    page.keyboard.type("move up\n")
    expect(page.locator(".virtual .cell-number")).to_have_text(["#1", "#3", "#5", "#2", "#4"])
    page.get_by_role("button", name="Title").click()
    page.keyboard.press("Alt+ArrowUp")
    expect(page.get_by_role("status")).to_contain_text("The table is sorted")
    page.get_by_role("link", name="Progress").click()
    expect(page.locator(".short-list .number")).to_have_text(["#1", "#3", "#5"])
    assert stored(server) == [1, 3, 5, 2, 4]


def test_a_phone_arranges_from_the_ticket(context, server):
    phone = context.new_page()
    phone.set_viewport_size({"width": 390, "height": 760})
    phone.goto(server.call("pair", name="phone", url=server.url)["url"])
    phone.locator("#idea-4").click()
    for name, position in [
        ("Move up", 3),
        ("Move up", 2),
        ("Move to the top", 1),
        ("Move down", 2),
    ]:
        press(phone, name)
        expect(phone.locator(".position")).to_have_text(f"{position} of 5 in Do")
    wait_until(lambda: stored(server) == [1, 4, 2, 3, 5])
    assert_usable(phone)
    press(phone, "Placed by hand: back to the automatic order")
    expect(phone.locator(".position")).to_have_text("4 of 5 in Do")


def test_the_activity_page_says_in_words_what_a_chat_has_changed(visit, server):
    picture = upload(server.call)
    server.call("update", id=3, due="friday", top=True, attach=[picture], caller={"source": "mcp"})
    expect(visit("activity").locator(".event")).to_contain_text(
        "id: 3 · due: friday · put on top · added 1 picture"
    )
