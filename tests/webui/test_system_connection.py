"""Logging in, and what the pages say while the app is away and once it is back."""

from playwright.sync_api import expect

from tests.support.browser import assert_usable, login_link, press
from tests.support.sandbox import wait_until
from tests.webui.test_system import row, setting
from tests.webui.test_system_settings import enter


def test_a_spent_link_and_a_wrong_token_say_so(context, server):
    page = context.new_page()
    shown = page.locator(".logged-out")
    pairing = server.call("pair", name="phone", url=server.url)["url"]
    token = server.call("paired", code=pairing.partition("pair=")[2])["token"]
    login = login_link(server)
    server.call("login", code=login.partition("code=")[2])

    page.goto(login)
    expect(shown).to_contain_text("This login link has been used")
    page.goto("about:blank"), page.goto(pairing)
    expect(shown).to_contain_text("This pairing link has been used")
    for typed, words in [
        ("", "Paste the whole"),
        (pairing, "pairing link has been used"),
        ("hub_wrong", "wrong or revoked"),
    ]:
        field = enter(page, "Pairing link or token", typed)
        expect(shown.locator(".field-error")).to_contain_text(words)
        expect(field).to_have_value(typed)
    assert_usable(page)

    enter(page, "Pairing link or token", f" {token} ")
    expect(page.locator(".card").first).to_be_visible()
    page.goto(pairing)
    expect(page.locator(".toast")).to_contain_text("still logged in")
    server.call("tokens", revoke="phone")
    expect(shown).to_contain_text("token has been revoked")


def test_not_answering_goes_everywhere_when_the_app_is_back(sandbox, visit, server):
    box, board, other = visit(window="capture"), visit(), visit("flow")
    settings = visit("settings")
    board.locator("#idea-4").click()
    expect(board.locator(".ticket-actions")).to_contain_text("Drop")
    expect(settings.get_by_role("switch", name="Start at login")).to_be_visible()
    other.get_by_role("link", name="Settings").click()
    expect(row(other, "Theme")).to_be_visible()
    server.kill()

    enter(box, "Idea", "typed meanwhile")
    press(board, "Done")
    enter(settings, "Capture hotkey", "ctrl+shift+f9")
    settings.get_by_role("switch", name="Confirm each capture").click()
    other.get_by_role("link", name="Advanced").click()
    for place in (
        box.get_by_role("status"),
        board.locator(".toast"),
        board.locator(".banners"),
        row(settings, "Capture hotkey"),
        row(settings, "Confirm each capture"),
        other.locator(".page"),
    ):
        expect(place).to_contain_text("not answering")

    server = sandbox.serve("--port", str(server.port))
    for page in (box, board, settings, other):
        expect(page.locator("body")).not_to_contain_text("not answering")
    expect(row(other, "Database folder")).to_be_visible()
    expect(box.get_by_role("status")).to_have_text("ideamine is back. Try again.")
    expect(box.get_by_label("Idea", exact=True)).to_have_value("typed meanwhile")
    wait_until(lambda: settings.title() and setting(server, "hotkey") == "ctrl+shift+f9")
