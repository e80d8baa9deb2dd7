from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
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
    expect(visit("usage").get_by_role("region", name="Builds by model")).to_contain_text("0 of 1")


def test_build_says_when_the_project_is_not_on_this_machine(visit, server):
    page = visit("idea/4")
    page.get_by_role("button", name="Build", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("#4 cannot be built", timeout=30_000)
    assert server.idea(4)["lane"] != "doing"
