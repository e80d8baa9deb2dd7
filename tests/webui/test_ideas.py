import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable, axe_violations, login_link
from tests.support.sandbox import wait_until

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_drag_moves_a_card_and_ctrl_z_takes_it_back(visit, server):
    page = visit()
    page.locator("#idea-14").drag_to(page.locator("[data-lane=maybe]"))
    wait_until(lambda: server.idea(14)["lane"] == "maybe")
    page.keyboard.press("Control+z")
    expect(page.locator("[data-lane=inbox] #idea-14")).to_be_visible()


def test_number_keys_work_through_a_lane(visit, server):
    page = visit()
    page.wait_for_selector(".card")
    page.keyboard.type("j23")
    wait_until(lambda: [server.idea(n)["lane"] for n in (16, 15)] == ["do", "maybe"])


def test_a_live_update_is_inert_and_an_edit_survives_it_and_closing(visit, server):
    page = visit("idea/14")
    page.get_by_label("Text", exact=True).fill("labels in braille")
    server.call("update", id=14, title=MARKUP, note=MARKUP)
    expect(page.locator(".notes")).to_contain_text(MARKUP)
    expect(page.locator("#idea-14")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    page.keyboard.press("Escape")
    wait_until(lambda: server.idea(14)["text"] == "labels in braille")


def test_search_and_a_bulk_tag_reach_only_the_matching_ideas(visit, server):
    page = visit("table")
    page.get_by_label("Search ideas").fill("frost")
    expect(page.locator(".virtual [role=row]")).to_have_count(2)
    page.get_by_role("checkbox", name="Select all").click()
    page.keyboard.type("tcold\n")
    expect(page.get_by_role("status")).to_contain_text("Tagged 2 ideas")
    assert {each["id"] for each in server.call("ls", filter="all", tag="cold")["ideas"]} == {4, 10}


def test_the_table_sorts_and_a_range_is_removed_restored_and_purged(visit, server):
    page = visit("table?lane=inbox")
    page.get_by_role("button", name="No.").click()
    numbers = page.locator(".virtual .cell-number")
    expect(numbers).to_have_text(["#14", "#15", "#16"])
    page.locator("#idea-14 .tick").click()
    page.locator("#idea-16").click(modifiers=["Shift"])
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_role("heading", name="Nothing in this lane")).to_be_visible()

    page.get_by_label("Lane filter").select_option("removed")
    page.locator("#idea-14").click()
    page.get_by_role("button", name="Restore").click()
    wait_until(lambda: server.idea(14)["lane"] == "inbox")
    page.locator("#idea-15").click()
    page.get_by_role("button", name="Purge…").click()
    page.get_by_role("button", name="Purge for good").click()
    expect(page.get_by_role("status")).to_contain_text("Purged #15")
    expect(numbers).to_have_text(["#16"])


def test_a_selection_is_dragged_whole(visit, server):
    page = visit()
    for number in (14, 15):
        page.locator(f"#idea-{number}").click(modifiers=["Control"])
    page.locator("#idea-15").drag_to(page.locator("[data-lane=doing]"))
    wait_until(lambda: [server.idea(n)["lane"] for n in (14, 15)] == ["doing", "doing"])


def test_filters_by_tag_and_project_are_in_the_url(visit, server):
    server.call("update", ids=[14, 15], tags=["only-here"])
    server.call("update", id=15, project="/somewhere/else")
    page = visit()
    expect(page.get_by_role("link", name="else")).to_be_visible()  # Tags load with the projects.
    page.keyboard.type("ftonly-h\n")
    expect(page.locator(".card")).to_have_count(2)
    page.get_by_role("link", name="else").click()
    page.reload()
    expect(page.locator(".card")).to_have_count(1)
    expect(page.locator("#idea-15")).to_be_visible()


def test_the_palette_opens_a_ticket_whose_controls_change_the_idea(visit, server):
    page = visit()
    page.wait_for_selector(".card")
    page.keyboard.press("Control+k")
    page.keyboard.type("#14\n")
    page.get_by_label("Model", exact=True).select_option("opus")
    expect(page.get_by_role("status")).to_contain_text("to opus, which queues it")
    page.get_by_label("New note").fill("ask the printer")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".history")).to_contain_text("Moved to Doing")
    idea = server.idea(14)
    assert (idea["triage"]["model"], idea["notes"][-1]["text"]) == ("opus", "ask the printer")


def test_a_link_works_once_and_a_new_one_logs_an_open_tab_in(browser, context, server):
    link = login_link(server)
    page = context.new_page()
    page.goto(link)
    page.wait_for_selector(".card")
    assert "code=" not in page.url

    with browser.new_context() as other:
        stranger = other.new_page()
        stranger.goto(link)
        expect(stranger.get_by_role("heading", name="with a login link")).to_be_visible()
        stranger.goto(login_link(server))
        stranger.wait_for_selector(".card")


def test_a_page_says_when_the_app_has_gone_and_keeps_an_edit(visit, server):
    page = visit("idea/14")
    page.get_by_label("New note").fill("not lost")
    server.process.kill()
    page.keyboard.press("Enter")
    expect(page.locator(".banners")).to_contain_text("ideamine is not answering")
    expect(page.locator(".ticket-problem")).to_contain_text("Not saved")
    expect(page.get_by_label("New note")).to_have_value("not lost")


@pytest.mark.parametrize(
    ("view", "loaded"),
    [
        ("", ".card"),
        ("table", "#idea-4"),
        ("idea/3", ".triage"),
        ("idea/999", ".ticket .blank h2"),
        ("table?q=zzzz", ".blank h2"),
        ("settings", ".switch"),
        ("settings?tab=models", ".outcome .notice"),
        ("welcome", ".switch"),
    ],
)
def test_a_view_passes_axe_in_both_themes_and_fits_400_pixels(visit, view, loaded):
    page = visit(view)
    page.wait_for_selector(loaded)
    assert_usable(page)


def test_the_dialogs_pass_axe(visit):
    page = visit()
    page.wait_for_selector(".card")
    for keys in ("n", "?", "Control+k"):
        page.keyboard.press(keys)
        expect(page.get_by_role("dialog")).to_be_visible()
        assert axe_violations(page) == []
        page.keyboard.press("Escape")


def test_a_key_counts_in_the_very_frame_in_which_a_dialog_closes(visit):
    page = visit()
    page.wait_for_selector(".card")
    page.keyboard.press("n")
    page.get_by_role("dialog").locator("textarea").evaluate("""field => {
        field.closest('dialog').close();
        field.dispatchEvent(new KeyboardEvent('keydown', {key: '?', bubbles: true}));
    }""")
    expect(page.get_by_role("dialog")).to_contain_text("Undo")


def test_typing_right_after_a_click_on_a_view_does_not_take_the_click_back(visit):
    page = visit("table")
    # In one task, so that the browser cannot fire "hashchange" in between.
    page.get_by_label("Search ideas").evaluate(
        """(field) => {
            location.hash = "#/matrix";
            field.value = "cache";
            field.dispatchEvent(new Event("input"));
        }"""
    )
    assert page.evaluate("location.hash") == "#/matrix?q=cache"
