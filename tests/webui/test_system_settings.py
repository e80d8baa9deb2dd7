"""The Settings page says what happened, keeps what is typed, and undoes its changes."""

import json
from contextlib import closing

from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.put_server import PutServer
from tests.support.sandbox import wait_until
from tests.webui.test_system import row, setting


def enter(page, label, text):
    field = page.get_by_role("textbox", name=label, exact=True)
    field.fill(text)
    field.press("Enter")
    return field


def undo(page, name):
    row(page, name).get_by_role("button", name="Undo").click()
    expect(row(page, name)).to_contain_text("Undone")


def test_a_value_is_refused_beside_its_field_or_saved_with_an_undo(visit, server):
    page = visit("settings?tab=memory")
    hot = enter(page, "Hot for", "2 months")
    expect(row(page, "Hot for")).to_contain_text('raise "Cold after" first')
    expect(hot).to_have_attribute("aria-invalid", "true")

    # Changes from elsewhere arrive, but not over what is typed.
    server.call("config", key="hot_days", value="8")
    server.call("config", key="warm_days", value="90")
    expect(page.get_by_role("textbox", name="Cold after")).to_have_value("90")
    expect(hot).to_have_value("2 months")
    hot.press("Enter")
    expect(hot).to_have_value("60")
    undo(page, "Hot for")
    expect(hot).to_have_value("8")

    page.get_by_role("switch", name="Let a model sum chats up").click()
    expect(row(page, "Let a model sum chats up")).to_contain_text('"Remember my chats" is off')
    assert_usable(page)
    page.keyboard.press("Control+z")
    expect(page.locator(".toast")).to_contain_text("Undid the change to Let a model sum chats up")
    assert setting(server, "summaries") == "off"

    page.get_by_role("link", name="General").click()
    press(page, "Record")
    page.keyboard.press("Control+k")
    expect(row(page, "Capture hotkey")).to_contain_text("typing or editing")
    expect(page.get_by_role("dialog")).to_have_count(0)

    page.get_by_role("link", name="Advanced").click()
    expect(row(page, "Database folder")).to_contain_text(server.call("status")["state_dir"])
    expect(row(page, "Database folder").get_by_role("textbox")).to_have_count(0)


def test_a_model_that_could_not_be_downloaded_is_tried_again_on_request(sandbox, visit):
    page = visit("settings?tab=search")
    expect(row(page, "Search by meaning")).to_contain_text("could not be downloaded")
    (noted,) = sandbox.root.rglob("*-failed.txt")
    noted.write_text("The first try has failed.")
    expect(row(page, "Search by meaning")).to_contain_text("The first try")
    press(page, "Try again")
    expect(row(page, "Search by meaning")).to_contain_text("could not be downloaded")


def test_connections_are_undone(visit, server):
    page = visit("settings")
    press(page, "Connect Claude Code")
    press(page, "Disconnect")
    expect(row(page, "Claude Code")).to_contain_text("Removed")
    undo(page, "Claude Code")
    connection = server.call("connection")
    assert (connection["state"], connection["tools_allowed"]) == ("connected", True)
    page.get_by_role("switch", name="Start at login").click()
    undo(page, "Start at login")
    assert not server.call("autostart")["on"]


def test_devices_are_named_paired_revoked_and_brought_back(sandbox, visit, server):
    # As release 1.0.0 could store it.
    (sandbox.home / "config.json").write_text('{"serve_hosts": "https://ideas.example"}')
    page = visit("settings?tab=sync")
    devices = row(page, "Devices")
    press(page, "Pair a phone")
    expect(devices).to_contain_text('Correct "Host names" first')
    enter(page, "Host names", "http://ideas.example")
    expect(row(page, "Host names").locator(".problem")).to_contain_text("such as ideas.example,")
    enter(page, "Host names", "ideas.example")
    expect(row(page, "Host names")).to_contain_text("Saved")

    enter(page, "Device name", " phone ")
    token = devices.locator("code").inner_text()
    enter(page, "Device name", "phone")
    expect(devices.locator(".field-error")).to_contain_text("has a token already")
    page.get_by_role("button", name="Revoke phone").click()
    undo(page, "Devices")
    assert server.http.post(
        "/api/hub", json={}, headers={"Authorization": f"Bearer {token}"}
    ).json()["ok"]
    (first,) = server.call("tokens")["devices"]

    page.get_by_label("Device name").clear()
    press(page, "Pair a phone")
    link = devices.locator("code", has_text="https://ideas.example/#/?pair=").inner_text()
    server.call("paired", code=link.partition("pair=")[2])
    expect(devices).to_contain_text("Paired phone 2")
    expect(page.get_by_role("img", name="QR code")).to_have_count(0)

    # A page that still shows the old token does not take the new one of that name.
    server.call("tokens", revoke="phone"), server.call("tokens", new="phone")
    stale = server.post("tokens", revoke="phone", created=first["created"])
    assert "revoked already" in stale.json()["error"]


def test_joining_says_which_field_is_wrong_and_a_revoked_token_is_replaced(sandbox, visit):
    hub = sandbox.other_account("hub").serve()
    page = visit("settings?tab=sync")
    form = row(page, "Hub")
    address, token = page.get_by_label("Address"), page.get_by_label("Token", exact=True)
    press(page, "Join")
    expect(form.locator(".field-error")).to_contain_text("Give the hub's address")
    expect(form.locator(".ok")).to_have_count(0)

    enter(page, "Address", f" {hub.url}/#/board ")
    expect(form).to_contain_text("needs a token")
    expect(token).to_be_focused()
    token.fill("hub_wrong"), token.press("Enter")
    expect(form).to_contain_text("wrong or revoked")
    expect(form).not_to_contain_text("--")
    token.fill(hub.call("tokens", new="laptop")["token"]), token.press("Enter")
    expect(form).to_contain_text("All is sent")
    expect(address).to_be_hidden()

    press(page, "Leave")
    undo(page, "Hub")
    expect(form).to_contain_text(f"Joined to {hub.url}")
    hub.call("tokens", revoke="laptop")
    expect(form).to_contain_text("wrong or revoked")
    assert_usable(page)
    token.fill(hub.call("tokens", new="laptop")["token"]), token.press("Enter")
    expect(page.get_by_role("main")).not_to_contain_text("wrong or revoked")


def test_publishing_goes_on_past_a_server_that_hangs_and_follows_a_correction(
    sandbox, visit, server
):
    site = sandbox.root / "my site"
    page = visit("settings?tab=sharing")
    copy = row(page, "Read-only copy")
    with closing(PutServer()) as www:
        enter(page, "Publish to a server", f"{www.url}/hangs")
        wait_until(lambda: page.title() and www.paths)
        enter(page, "Publish to a folder", f'"{site}"')
        expect(copy.locator(".ok")).to_contain_text(str(site))
        server.call("add", text="one more")
        wait_until(lambda: "one more" in (site / "data.json").read_text())

        enter(page, "Publish to a server", f"{www.url}/wrong")
        expect(page.locator(".banners")).to_contain_text("HTTP 404")
        enter(page, "Publish to a server", f"{www.url}/ideas")
        expect(copy.locator(".ok")).to_have_count(2)
        expect(page.locator(".banners")).to_be_empty()

        www.files.clear()
        press(page, "Publish now")
        expect(copy.get_by_text("Published", exact=True)).to_be_visible()
        assert json.loads(www.files["/ideas/data.json"])["counts"]["open"] > 0
        assert_usable(page)
