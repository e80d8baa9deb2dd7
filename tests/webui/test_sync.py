"""The hub's page on a phone, and the pages for sync, prompts and memstate."""

from contextlib import closing

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable
from tests.support.json_server import JsonServer
from tests.support.memstate import memstate_server
from tests.support.sandbox import wait_until


@pytest.fixture
def phone(context, server):
    """Browsers treat this machine's own address like HTTPS."""
    page = context.new_page()
    page.set_viewport_size({"width": 400, "height": 760})
    page.goto(server.call("pair", name="phone", url=server.url)["url"])
    page.wait_for_selector(".card")
    return page


@pytest.mark.whole_browser
def test_a_paired_phone_can_install_the_page_and_sees_no_settings(phone, server):
    assert [device["name"] for device in server.call("tokens")["devices"]] == ["phone"]
    wait_until(lambda: phone.evaluate("navigator.serviceWorker.controller !== null"))
    devtools = phone.context.new_cdp_session(phone)
    problems = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert [each for each in problems if each["errorId"] != "in-incognito"] == []
    assert devtools.send("Page.getAppManifest")["errors"] == []
    expect(phone.get_by_role("link", name="Settings")).to_have_count(0)
    phone.locator("#idea-4").click(), phone.keyboard.press("?")
    expect(phone.get_by_role("dialog")).to_contain_text("With ideas")
    expect(phone.locator(".ticket-actions")).to_contain_text("Drop")
    assert "Build" not in " ".join(phone.locator("a, button, .key-groups").all_text_contents())
    phone.keyboard.press("Escape")

    server.call("tokens", revoke="phone")
    phone.get_by_label("Pairing link or token").fill(
        server.call("pair", name="again", url=server.url)["url"]
    )
    assert_usable(phone)
    phone.get_by_role("button", name="Log in").click()
    expect(phone.locator(".card").first).to_be_visible()


def test_with_the_hub_away_the_page_opens_takes_shared_text_and_sends_it_later(
    phone, server, sandbox
):
    wait_until(lambda: phone.evaluate("caches.match('/static/joined/dashboard.js').then(Boolean)"))
    server.kill()

    phone.goto(f"{server.url}/?title=An+article&text=Read+An+article&url=https://example.com/a")
    expect(phone.get_by_label("Idea", exact=True)).to_have_value(
        "Read An article\nhttps://example.com/a"
    )
    phone.keyboard.press("Enter")
    expect(phone.locator(".banners")).to_contain_text("1 idea kept on this device")
    phone.reload()
    expect(phone.locator(".banners")).to_contain_text("1 idea kept on this device")

    server = sandbox.serve("--port", str(server.port))
    expect(phone.locator(".card", has_text="Read An article")).to_have_count(1, timeout=20_000)
    assert server.idea(18)["host"] == "phone"


def test_a_slow_hub_gets_the_copy_shown_and_still_renews_it(phone, server):
    cached_page = "caches.match('/').then((copy) => copy?.text())"
    current = wait_until(lambda: phone.evaluate(cached_page))
    phone.evaluate("caches.open('page').then((cache) => cache.put('/', new Response('Older')))")
    hub = psutil.Process(server.process.pid)
    hub.suspend()
    phone.reload()
    expect(phone.locator("body")).to_have_text("Older")
    hub.resume()
    wait_until(lambda: phone.evaluate(cached_page) == current)


def test_settings_admit_devices_and_join_a_hub(sandbox, visit, server):
    server.call("config", key="serve_hosts", value="ideas.example")
    page = visit("settings?tab=sync")
    page.get_by_role("button", name="Pair a phone").click()
    expect(page.get_by_role("group", name="Devices")).to_contain_text(
        "https://ideas.example/#/?pair="
    )
    assert (
        page.get_by_role("img", name="QR code").evaluate(
            "picture => picture.decode().then(() => picture.naturalWidth)"
        )
        > 100
    )
    assert_usable(page)
    page.get_by_label("Device name").fill("laptop")
    page.get_by_role("button", name="Make a token").click()
    page.get_by_role("button", name="Revoke laptop").click()
    wait_until(lambda: not server.call("tokens")["devices"])

    elsewhere = sandbox.other_account("hub")
    hub = elsewhere.serve()
    page.get_by_label("Address").fill(hub.url)
    page.get_by_label("Token", exact=True).fill(hub.call("tokens", new="this one")["token"])
    page.get_by_role("button", name="Join").click()
    page.get_by_role("button", name="Leave").click()
    expect(page.get_by_role("group", name="Hub", exact=True)).to_contain_text("Left the hub")
    assert hub.call("ls", filter="all")["total"] == 15


def test_prompts_are_a_searchable_timeline_of_chats(visit, server):
    chats = [("a", "fix the <b>login</b>"), ("b", "write the docs"), ("a", "now test it")]
    sent = [
        {
            "id": str(n),
            "at": f"2026-09-0{n + 1}T09:00:00Z",
            "host": "laptop",
            "session": chat,
            "cwd": f"/code/{chat}",
            "prompt": prompt,
        }
        for n, (chat, prompt) in enumerate(chats)
    ]
    assert server.call("prompts", prompts=[*sent, sent[0], {"id": "x"}])["added"] == 3
    page = visit()
    page.get_by_role("link", name="Memory").click()
    page.get_by_role("link", name="Prompts").click()
    expect(page.locator(".entries p")).to_have_text(
        ["fix the <b>login</b>", "now test it", "write the docs"]
    )
    assert_usable(page)
    page.get_by_label("Search prompts").fill("docs")
    expect(page.locator(".entries p")).to_have_text(["write the docs"])


def test_memstate_shows_writes_and_versions(visit, server):
    with closing(memstate_server()) as memstate:
        server.call("config", key="memstate_url", value=memstate.url)
        page = visit()
        page.get_by_role("link", name="Memory").click()
        page.get_by_role("link", name="memstate").click()
        expect(page.get_by_role("img", name="1 write")).to_be_visible()
        assert_usable(page)
        page.get_by_role("link", name="shop · db.engine").click()
        expect(page.locator(".entries p")).to_have_text(["<b>Postgres</b>, for its JSON", "MySQL"])


def test_long_lists_of_prompts_and_writes_offer_the_rest(visit, server):
    def memories(path, body):
        if path.endswith("projects"):
            return {"projects": [{"id": "shop"}]}
        return {
            "memories": [{"keypath": f"k{n}", "version": 1, "created_at": n} for n in range(20)]
        }

    sent = [{"id": str(n), "at": "2026-09-01T09:00:00Z", "prompt": f"p{n}"} for n in range(201)]
    server.call("prompts", prompts=sent)
    assert "the latest 200" in server.call("list_prompts", limit=200)["message"]
    page = visit("prompts")
    page.get_by_role("button", name="Show earlier prompts").click()
    expect(page.locator(".entries li")).to_have_count(201)
    expect(page.get_by_role("button", name="Show earlier prompts")).to_have_count(0)

    with closing(JsonServer(memories)) as memstate:
        server.call("config", key="memstate_url", value=memstate.url)
        page = visit("memstate")
        page.get_by_role("button", name="Show more (15 of 20)").click()
        expect(page.locator(".entries li")).to_have_count(20)
