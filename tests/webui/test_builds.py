from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.git import start_repository
from tests.support.sandbox import wait_until
from tests.support.transcripts import write_transcript

IN_A_CHAT = {"source": "mcp", "session": "chat"}


def test_a_ticket_tells_its_backstory_and_can_wait(sandbox, server, visit):
    caller = IN_A_CHAT | {"folder": str(sandbox.project)}
    write_transcript(sandbox, "chat", "Why does <b>it</b> flicker?", "It is drawn twice.")
    server.call("remember", kind="gotcha", text="The tooltip flicker is Safari's", caller=caller)
    number = server.call("add", text="fix the tooltip flicker", caller=caller)["ideas"][0]["id"]
    for status in ("doing", "do"):
        server.call("update", id=number, status=status, caller=caller)
    wait_until(lambda: server.call("backstory", id=number)["backstory"]["context"])
    page = visit(f"idea/{number}")
    for words in ("Why does <b>it</b> flicker?", "flicker is Safari's", "Failed on sonnet"):
        expect(page.locator(".ticket")).to_contain_text(words)
    press(page, "Snooze"), page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="Snoozed until")).to_be_visible()
    assert_usable(page)
    figures = visit("usage").get_by_role("region", name="Builds by model").get_by_role("cell")
    assert wait_until(figures.all_inner_texts)[:5] == ["Sonnet", "0", "1", "0", "0 of 1"]


def test_both_ways_to_build_say_when_the_project_is_not_on_this_machine(visit, server):
    page = visit("idea/4")
    for name in ("Build", "Build in a terminal"):
        page.locator(".ticket").get_by_role("button", name=name, exact=True).click()
        expect(page.get_by_role("status")).to_contain_text("#4 cannot be built", timeout=30_000)
        press(page, "Dismiss")
    assert server.idea(4)["lane"] != "doing"


def test_a_project_is_set_up_from_the_empty_page(sandbox, server, visit):
    (sandbox.project / "package.json").write_text('{"scripts": {"test": "node --test"}}')
    start_repository(sandbox)
    sandbox.run("add", "Add a greeting")
    (tools := sandbox.user / "my tools").mkdir()
    page = visit("builds")
    expect(page.get_by_role("main")).to_contain_text("The night shift is off.")
    assert_usable(page)
    page.get_by_role("link", name="Set up a check").click()
    page.get_by_role("link", name="shop No check").click()

    def stored():
        return server.call("build_setup", project=str(sandbox.project))["setup"]

    expect(page.get_by_role("group", name="Check")).to_contain_text("Its files suggest npm test")
    assert stored()["check"] == ""
    press(page, "Accept npm test")
    hosts = page.get_by_role("textbox", name="Hosts")
    hosts.fill("what?"), hosts.press("Enter")
    expect(page.get_by_role("group", name="Hosts").locator(".problem")).to_be_visible()
    expect(hosts).to_have_value("what?")
    page.get_by_role("textbox", name="Folders").fill(f"{tools}\n")
    page.get_by_role("switch", name="Night shift").click()
    expect(page.get_by_role("main")).to_contain_text("The night shift itself is off")
    assert_usable(page)
    hosts.fill("b.example, a.example"), hosts.press("Enter")
    expect(hosts).to_have_value("a.example b.example")
    wanted = {"install": "", "check": "npm test", "readable": [str(tools)], "night": True}
    assert stored().items() >= wanted.items()

    # A change from elsewhere shows, and leaves what is being typed.
    hosts.fill("c.exa")
    sandbox.run("builds", "setup", "--check", "make test")
    expect(page.get_by_role("textbox", name="Check")).to_have_value("make test")
    expect(page.locator(".list-pane")).to_contain_text("make test")
    page.keyboard.type("mple\n")
    wait_until(lambda: stored()["hosts"] == ["c.example"])

    page.get_by_role("link", name="Switch it on in Settings").click()
    page.get_by_label("Night shift: budget").last.fill("3")
    page.get_by_role("switch", name="Night shift").click()
    wait_until(lambda: server.call("config", key="night_shift")["settings"][0]["value"] == "on")
    assert_usable(page)


def test_a_build_that_is_not_there_or_cannot_be_loaded_says_what_to_do(visit):
    page = visit("builds/4")
    expect(page.get_by_role("main")).to_contain_text("#4 has no build")
    page.keyboard.press("?")
    expect(page.locator(".key-groups section").first).to_contain_text("MergeM")
    assert_usable(page)
    page.keyboard.press("Escape")
    page.route("**/api/builds", lambda request: request.abort())
    page.get_by_role("link", name="See all builds").click()
    page.reload()
    expect(page.get_by_role("main")).to_contain_text("The builds cannot be loaded")
    page.unroute("**/api/builds")
    press(page, "Try again")
    expect(page.get_by_role("main")).to_contain_text("No builds yet")
