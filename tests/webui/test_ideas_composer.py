import pytest
from playwright.sync_api import expect

from tests.support.browser import hold_next
from tests.support.sandbox import wait_until


@pytest.fixture
def box(visit):
    page = visit(window="capture")
    expect(page.locator("textarea")).to_be_focused()
    return page


def saved(server, words):
    return server.call("ls", query=words)["ideas"]


def test_a_draft_survives_escape_and_a_refresh_and_is_saved_once(box, server):
    box.keyboard.type("water the ferns #wea")
    box.keyboard.press("Escape")
    wait_until(lambda: server.call("draft")["text"] == "water the ferns #wea")
    box.reload()
    expect(box.locator("textarea")).to_have_value("water the ferns #wea")
    box.keyboard.type("\n\n")
    expect(box.get_by_role("status")).to_contain_text("Saved #18")
    assert [each["tags"] for each in saved(server, "ferns")] == [["wea"]]


def test_enter_that_ends_a_composition_does_not_save(box, server):
    keyboard = box.context.new_cdp_session(box)
    keyboard.send(
        "Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3}
    )
    keyboard.send(
        "Input.dispatchKeyEvent", {"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    )
    keyboard.send("Input.insertText", {"text": "日本"})
    box.keyboard.type("!\n")
    expect(box.get_by_role("status")).to_contain_text("Saved #18 · 日本!")


def test_a_lost_reply_gives_the_text_back_and_the_retry_saves_it_once(box, server):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    box.route("**/api/add", lose_the_reply, times=1)
    box.keyboard.type("repot the cactus\n")
    expect(box.get_by_role("status")).to_contain_text("not answering")
    expect(box.locator("textarea")).to_have_value("repot the cactus")
    box.keyboard.press("Enter")
    expect(box.get_by_role("status")).to_contain_text("Saved #18")
    assert len(saved(server, "cactus")) == 1


@pytest.mark.parametrize("earlier", ["", "an earlier draft"])
def test_a_draft_that_loads_during_a_save_does_not_bring_the_text_back(
    context, visit, server, earlier
):
    def hold(route):
        routes.append(route)

    def held(operation):
        box.title()  # Playwright hands requests over only during a call.
        return [route for route in routes if route.request.url.endswith(operation)]

    server.call("draft", text=earlier)
    routes = []
    context.route("**/api/{draft,add}", hold)
    box = visit(window="capture")
    expect(box.locator("textarea")).to_be_focused()
    box.keyboard.type("repot the cactus\n")
    wait_until(lambda: held("draft"))[0].continue_()
    wait_until(lambda: len(held("draft")) == 2)  # It has loaded, and now stores what was typed.
    wait_until(lambda: held("add"))[0].continue_()
    expect(box.get_by_role("status")).to_contain_text("Saved #18")
    expect(box.locator("textarea")).to_have_value(earlier)


def test_a_text_past_the_limit_stays_in_the_box(box):
    box.locator("textarea").fill(text := "word " * 20_001)
    box.keyboard.press("Enter")
    expect(box.get_by_role("status")).to_contain_text("100,000")
    expect(box.locator("textarea")).to_have_value(text)


def test_the_last_chats_project_is_suggested_and_an_at_sign_picks_another(visit, server, sandbox):
    sandbox.run("install")
    sandbox.prompt("an ordinary prompt")
    server.call("update", id=14, project="/somewhere/attic")
    box = visit(window="capture")
    expect(box.locator(".composer-project")).to_have_text("shop")
    box.keyboard.type("insulate the hatch @att\n")
    expect(box.locator(".composer-project")).to_have_text("attic")
    box.keyboard.press("Enter")
    expect(box.get_by_role("status")).to_contain_text("Saved")
    assert server.idea(18)["project"] == "/somewhere/attic"


def test_tags_complete_and_similar_ideas_show_while_typing(visit, server):
    server.call("update", id=14, tags=["greenhouse"])
    box = visit(window="capture")
    box.keyboard.type("frost #greenh")
    expect(box.get_by_role("option")).to_have_count(1)
    box.keyboard.press("Tab")
    expect(box.locator("textarea")).to_have_value("frost #greenhouse ")
    expect(box.locator(".similar")).to_contain_text("#4")


def test_a_tag_completes_across_its_slash_and_a_colour_is_left_alone(visit, server):
    server.call("update", id=14, tags=["billing/stripe", "billing/tax", "fff"])
    box = visit(window="capture")
    for typed in ("#billing/s", "#stri"):
        box.keyboard.type(typed)
        expect(box.get_by_role("option")).to_have_count(1)
        box.keyboard.press("Tab")
    expect(box.locator("textarea")).to_have_value("#billing/stripe #billing/stripe ")
    box.keyboard.type("in #fff")
    expect(box.get_by_role("option")).to_have_count(0)
    box.keyboard.press("Enter")
    expect(box.get_by_role("status")).to_contain_text("Saved #18 · in #fff")


def test_a_draft_keeps_a_project_that_has_no_ideas_yet(visit, server, sandbox):
    (orchard := sandbox.root / "orchard").mkdir()
    server.call("remind", text="sow the beans tomorrow", caller={"folder": str(orchard)})
    box = visit(window="capture")
    box.keyboard.type("build a trellis @orch")
    box.get_by_role("option", name="orchard").click()
    wait_until(lambda: server.call("draft")["details"]["project"])
    box.reload()
    expect(box.locator(".composer-project")).to_have_text("orchard")
    box.keyboard.press("Enter")
    expect(box.get_by_role("status")).to_contain_text("Saved #18")
    assert server.idea(18)["project"] == str(orchard)
    wait_until(lambda: server.call("draft")["details"]["project"] is None)


def test_each_bullet_and_each_waiting_capture_has_its_own_project(visit, server):
    server.call("update", id=14, project="/somewhere/attic")
    server.call("update", id=15, project="/somewhere/cellar")
    box = visit(window="capture")
    held = hold_next(box, "add")
    box.keyboard.type("a ladder due:someday @att")
    box.get_by_role("option", name="attic").click()
    box.keyboard.press("Enter")
    box.keyboard.insert_text("- a broom\n- a lamp @cellar")
    box.keyboard.press("Enter")
    held().continue_()
    expect(box.get_by_role("status")).to_contain_text("Saved 2 ideas")
    expect(box.get_by_role("status")).to_contain_text("No due date, since 'someday'")
    projects = [server.idea(number)["project"] for number in (18, 19, 20)]
    assert projects == ["/somewhere/attic", None, "/somewhere/cellar"]


def test_the_dialog_hints_at_due_and_reports_an_unknown_project(visit):
    page = visit()
    page.keyboard.press("n")
    expect(page.get_by_role("dialog").get_by_text("due:")).to_be_in_viewport()
    page.keyboard.type("a new till @nowhere\n")
    expect(page.locator(".toast")).to_contain_text("There is no project called nowhere.")
