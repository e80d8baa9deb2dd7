"""Finding and reading memories, and the log."""

from playwright.sync_api import expect

from ideamine.memory.events import INJECTED, MemoryEvent
from tests.support.browser import assert_usable, press
from tests.support.transcripts import write_transcript

PASTED = "It fails:\n# not a heading\n    at __init__.py [[ -f x ]] 2 * 3 * 4"
ANSWER = """## Cause

It **rounds** twice, 100%% of the time %% when a==b or c==d. See [the rates](src/rates.py).

| Rate | Cents |
|---|---|
| night | 12 |

![chart](https://example.com/chart.png) [run](javascript:alert(1)) <script>alert(2)</script>

```sh
echo "**not bold**"
```"""


def test_a_conversation_is_rendered_inertly_and_extended_once(sandbox, server, visit):
    long_turns = [f"Turn {number}. {'word ' * 1500}" for number in range(6)]
    write_transcript(sandbox, "a", PASTED, ANSWER, *long_turns)
    server.call("import", source="claude-code")
    page = visit("memories")
    page.locator("a.result").click()
    turns = page.locator(".turns > li")
    typed, answer = turns.nth(0), turns.nth(1)
    expect(answer.get_by_role("heading")).to_have_text("Cause")
    assert PASTED in typed.inner_text()
    expect(answer.locator("strong")).to_have_text("rounds")
    expect(answer.get_by_role("cell")).to_have_text(["night", "12"])
    expect(answer.locator("pre")).to_have_text('echo "**not bold**"')
    for text in ("100%% of the time %% when a==b or c==d", "src/rates.py", "<script>alert(2)"):
        expect(answer).to_contain_text(text)
    expect(answer.get_by_role("link")).to_have_text(["chart"])
    expect(answer.locator("img, script")).to_have_count(0)
    page.get_by_role("button", name="3 more turns").dblclick()
    expect(turns.last).to_contain_text("Turn 5.")
    expect(turns).to_have_count(8)
    assert_usable(page)


def test_a_search_shows_its_passage_also_under_forgotten(server, visit):
    summary = f"{'Nothing much happened at first. ' * 12}Then the kumquat levy came due."
    server.call("save", title="Taxes", summary=summary)
    for fruit in ("quince", "medlar"):
        server.call("save", summary=f"Pick the {fruit}")
    page = visit("memories?q=kumquats")
    expect(page.locator("a.result mark")).to_have_text("kumquat")
    search = page.get_by_label("Search memories")
    search.fill("kumquat quince medlar")
    expect(page.get_by_text("Nothing matches well")).to_be_visible()
    search.fill("kumquat levy")
    expect(page.locator("a.result")).to_have_count(1)
    assert "kumquat levy" in page.locator("a.result").inner_text()
    page.locator("a.result").click(), press(page, "Forget")
    expect(page.get_by_role("heading", name="Nothing matches")).to_be_visible()
    page.get_by_role("link", name="Forgotten").click()
    expect(page.locator("a.result mark")).to_have_text(["kumquat", "levy"])
    press(page, "Restore")
    expect(page.locator(".toast")).to_contain_text("Restored")
    assert_usable(page)


def test_a_result_opens_at_its_passage_far_down_a_conversation(sandbox, server, visit):
    turns = [f"Turn {number}. {'word ' * 1500}" for number in range(8)]
    answer = "The invoices lack the `kumquat` levy, which is due on every crate."
    write_transcript(sandbox, "a", *turns, "Which levy is missing?", answer, *turns)
    server.call("import", source="claude-code")
    page = visit("memories?q=kumquat")
    page.locator("a.result").click()
    expect(page.locator(".turns code")).to_be_in_viewport()
    page.reload()
    expect(page.locator(".turns code")).to_be_in_viewport()
    expect(page.locator(".turns > li")).to_have_count(10)


def test_the_palette_leads_to_the_rest_and_tells_a_failure(server, visit):
    for number in range(14):
        server.call("save", title=f"Step {number}", summary="The kumquat levy")
    page = visit("home")
    expect(page.get_by_role("link", name="See all 14")).to_be_visible()
    page.keyboard.press("Control+k"), page.keyboard.type("kumquat")
    page.get_by_role("option", name="More matches in Memories").click()
    expect(page.locator("a.result")).to_have_count(14)
    page.route("**/api/search", lambda route: route.abort())
    page.keyboard.press("Control+k"), page.keyboard.type("levy")
    expect(page.get_by_role("option", name="Not searched")).to_be_visible()


def test_the_log_reaches_its_oldest_event(server, machine, visit):
    machine.app.events.record(MemoryEvent(machine.time, INJECTED, "first", "", "The oldest", []))
    for _ in range(210):
        machine.app.events.record(MemoryEvent(machine.time, "recall", "second", "", "query", []))
    machine.app.flush()
    page = visit("activity")
    press(page, "Show more (100 of 211)")
    expect(page.locator(".event")).to_have_count(200)
    page.get_by_role("link", name="Told").click()
    expect(page.locator(".event")).to_contain_text(["The oldest"])
    page.get_by_role("link", name="chat first").click(), press(page, "Show all chats")
    expect(page.get_by_role("button", name="Show all chats")).to_have_count(0)
