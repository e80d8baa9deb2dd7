"""Pictures in the composer, on cards and tickets, and on a phone."""

import base64

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable, hold_next, press
from tests.support.pictures import image, upload
from tests.support.sandbox import wait_until

RED, BLUE = ("red.png", "image/png", image("red")), ("blue.png", "image/png", image("blue"))
CUT_OFF = ("cut.png", "image/png", image()[:60])

_HAND_OVER = """(element, [type, files, texts]) => {
    const data = new DataTransfer();
    for (const [name, type, base64] of files) {
        const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
        data.items.add(new File([bytes], name, { type }));
    }
    for (const [format, text] of Object.entries(texts)) data.setData(format, text);
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    const Kind = type === "drop" ? DragEvent : ClipboardEvent;
    return !element.dispatchEvent(new Kind(type, options));
}"""


def hand_over(element, how, *files, texts=None):
    """Pastes or drops files, and returns whether the page kept the browser from acting."""
    encoded = [(name, type, base64.b64encode(data).decode()) for name, type, data in files]
    return element.evaluate(_HAND_OVER, [how, encoded, texts or {}])


def names(server, number):
    return [picture["name"] for picture in server.idea(number)["attachments"]]


def expect_drawn(images, count):
    expect(images).to_have_count(count)
    for each in images.all():
        expect(each).to_have_js_property("naturalWidth", 60)


@pytest.fixture
def box(visit):
    page = visit(window="capture")
    expect(page.locator("textarea")).to_be_focused()
    return page


def test_ctrl_v_of_a_picture_alone_saves_an_idea(box, context, server):
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    box.evaluate(
        """bytes => navigator.clipboard.write([new ClipboardItem(
            {"image/png": new Blob([new Uint8Array(bytes)], {type: "image/png"})})])""",
        list(image()),
    )
    box.keyboard.press("Control+v")
    expect_drawn(box.locator(".pictures img"), 1)
    assert_usable(box)
    box.keyboard.press("Enter")
    expect(box.get_by_role("status")).to_contain_text("Saved #18 · Pasted picture")
    assert names(server, 18) == ["Pasted picture.png"]
    expect(box.locator(".pictures li")).to_have_count(0)


@pytest.mark.parametrize(
    ("texts", "is_picture"),
    [
        ({"text/plain": "Q3\t41\r\n", "text/html": "<table><td>Q3<td>41</table>"}, False),
        ({"text/plain": "https://example.com\r\n", "text/html": "<table><td>h</table>"}, False),
        ({"text/plain": "https://example.com/a", "text/html": "<img src=/a>"}, True),
        ({"text/plain": "/home/me/red.png"}, True),
    ],
)
def test_text_that_comes_with_a_picture_of_itself_stays_text(box, texts, is_picture):
    assert hand_over(box.locator("textarea"), "paste", RED, texts=texts) == is_picture
    expect(box.locator(".pictures li")).to_have_count(int(is_picture))


def test_a_bad_file_keeps_its_error_and_a_draft_keeps_the_good_ones(box, server):
    pdf = ("plan.pdf", "application/pdf", b"%PDF")
    assert hand_over(box.locator("textarea"), "drop", CUT_OFF, RED, pdf, BLUE)
    wait_until(lambda: len(server.call("draft")["details"]["pictures"]) == 2)
    box.keyboard.type("two colours")
    expect(box.get_by_role("status")).to_contain_text("cut.png is damaged")
    expect(box.get_by_role("status")).to_contain_text("plan.pdf is no picture")
    wait_until(lambda: server.call("draft")["text"] == "two colours")
    box.reload()
    expect_drawn(box.locator(".pictures img"), 2)
    press(box, "Remove red.png")
    box.keyboard.press("Enter")
    expect(box.get_by_role("status")).to_contain_text("Saved #18")
    assert names(server, 18) == ["blue.png"]


def test_enter_does_not_wait_for_an_upload_and_a_failed_one_loses_nothing(visit, server):
    page = visit()
    page.wait_for_selector(".card")
    held = hold_next(page, "add_picture")
    assert hand_over(page.locator("[data-lane=do] h2"), "drop", RED)
    expect(page.locator(".composer .pictures li")).to_have_count(1)
    page.keyboard.type("the header is red\n")
    expect(page.get_by_role("dialog")).to_have_count(0)
    held().abort()
    expect(page.get_by_role("status")).to_contain_text("not saved, and waits as a draft")
    press(page, "Open")
    expect(page.get_by_label("Idea", exact=True)).to_have_value("the header is red")
    expect_drawn(page.locator(".composer img"), 1)
    page.keyboard.press("Enter")
    expect_drawn(page.locator("#idea-18 img"), 1)
    assert server.idea(18)["text"] == "the header is red"


def test_a_card_and_a_ticket_take_pictures_and_the_ticket_opens_and_removes_them(visit, server):
    page = visit()
    # The cards are built anew once the projects' names have come.
    expect(page.get_by_role("link", name="garden-planner")).to_be_visible()
    assert hand_over(page.locator("#idea-16"), "drop", RED, CUT_OFF)
    expect(page.get_by_role("status")).to_contain_text("Added 1 picture to #16\ncut.png is damaged")
    expect_drawn(page.locator("#idea-16 img"), 1)
    card, below = (page.locator(f"#idea-{number}") for number in (16, 15))
    assert card.evaluate("card => card.scrollHeight <= card.clientHeight")
    assert card.bounding_box()["y"] + card.bounding_box()["height"] < below.bounding_box()["y"]

    card.click()
    assert hand_over(page.get_by_label("Text", exact=True), "paste", BLUE)
    expect_drawn(page.locator(".ticket img"), 2)
    press(page, "Open red.png")
    page.keyboard.press("ArrowRight")
    expect_drawn(page.get_by_role("dialog").get_by_alt_text("blue.png"), 1)
    page.keyboard.press("Escape")
    press(page, "Remove red.png")
    expect(page.locator(".history")).to_contain_text("Removed 1 picture")
    assert names(server, 16) == ["blue.png"]
    press(page, "Undo")
    expect_drawn(page.locator(".ticket img"), 2)
    assert_usable(page)


def test_a_drop_counts_only_the_pictures_that_are_new(visit):
    page = visit("idea/4")
    ticket, status = page.locator(".ticket:has(.ticket-pictures button)"), page.locator(".toasts")
    hand_over(ticket, "drop", RED, RED)
    expect(status).to_contain_text("Added 1 picture to #4")
    expect(ticket.locator(".pictures li")).to_have_count(1)
    hand_over(ticket, "drop", RED, CUT_OFF)
    expect(status).to_contain_text("#4 has that picture already. cut.png is damaged")
    hand_over(ticket, "drop", BLUE, CUT_OFF)
    expect(status).to_contain_text("Added 1 picture to #4 cut.png is damaged")
    expect(ticket.locator(".pictures li")).to_have_count(2)
    press(page, "Undo")
    expect(ticket.locator(".pictures li")).to_have_count(1)


def test_a_picture_that_has_not_arrived_says_so_until_it_has(visit, server, sandbox):
    picture = upload(server.call)
    server.call("update", id=16, attach=[picture])
    (file,) = sandbox.home.rglob(f"{picture['id']}.png")
    file.unlink()
    page = visit("idea/16")
    for place in ("#idea-16", ".ticket .pictures"):
        expect(page.locator(place)).to_contain_text("Not on this machine yet")
    upload(server.call)
    expect_drawn(page.locator(".thumbnail img"), 2)


def test_a_published_page_has_no_pictures(sandbox, browser, server):
    server.call("update", id=16, attach=[upload(server.call, name="private.png")])
    sandbox.run("publish", "--dir", "site")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{(sandbox.project / 'site' / 'index.html').as_uri()}#/idea/16")
        expect(page.locator(".properties")).to_be_visible()
        expect(page.locator(".thumbnail, .ticket-pictures *")).to_have_count(0)


def test_a_phone_keeps_shared_and_chosen_pictures_until_the_hub_answers(context, server, sandbox):
    server.call("update", id=14, project="/somewhere/attic")
    phone = context.new_page()
    phone.set_viewport_size({"width": 390, "height": 760})
    phone.goto(server.call("pair", name="phone", url=server.url)["url"])
    wait_until(lambda: phone.evaluate("caches.match('/static/joined/dashboard.js').then(Boolean)"))
    phone.keyboard.press("n")
    phone.keyboard.type("@atti")
    phone.get_by_role("dialog").get_by_role("option", name="attic").click()
    wait_until(lambda: "attic" in phone.evaluate("JSON.stringify(localStorage)"))
    server.kill()

    # The Share menu posts a form, which the pages' own policy forbids them.
    sharer = context.new_page()
    sharer.set_content(
        f"""<form method=post enctype=multipart/form-data action="{server.url}/share">
        <input name=text value="a leak due:someday"><input type=file name=pictures><button>"""
    )
    phone.close()
    sharer.locator("[type=file]").set_input_files(
        {"name": "red.png", "mimeType": "image/png", "buffer": image()}
    )
    sharer.locator("button").click()
    phone = sharer
    expect_drawn(phone.locator(".composer img"), 1)
    with phone.expect_file_chooser() as chooser:
        press(phone, "Add a picture")
    chooser.value.set_files({"name": "blue.png", "mimeType": "image/png", "buffer": image("blue")})
    wait_until(lambda: "blue.png" in phone.evaluate("JSON.stringify(localStorage)"))
    phone.reload()
    phone.locator(".app").wait_for()
    phone.keyboard.press("n")
    expect_drawn(phone.locator(".composer img"), 2)
    phone.keyboard.press("Enter")
    expect(phone.locator(".banners")).to_contain_text("1 idea kept on this device")
    phone.reload()

    server = sandbox.serve("--port", str(server.port))
    expect(phone.get_by_role("status")).to_contain_text("No due date, since 'someday' is no day")
    assert names(server, 18) == ["red.png", "blue.png"]
    assert server.idea(18)["project"] == "/somewhere/attic"


def test_a_touch_screen_has_a_button_for_the_camera(browser, server):
    with browser.new_context(has_touch=True, is_mobile=True) as context:
        phone = context.new_page()
        phone.goto(server.call("pair", name="phone", url=server.url)["url"])
        phone.locator("#idea-16").tap()
        with phone.expect_file_chooser() as chooser:
            press(phone, "Take a photo")
        assert chooser.value.element.get_attribute("capture") == "environment"
        chooser.value.set_files({"name": "yard.png", "mimeType": "image/png", "buffer": image()})
        expect_drawn(phone.locator(".ticket img"), 1)
