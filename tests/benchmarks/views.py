"""How fast each view of the memory opens from the board."""

import tempfile

from tests.benchmarks import recall, search
from tests.benchmarks.harness import account, duration, serving
from tests.support.browser import chromium, login_link
from tests.support.transcripts import write_transcript

SHOWN_WHEN = {
    "home": "[aria-label='Largest clusters']",
    "notes": ".tile",
    "memories": ".result",
    "collections": ".item",
    "guidance": ".item",
    "brain": ".lobe",
    "brain?tab=topics": ".topic",
    "designs": ".blank h2",
    "activity": ".item, .blank h2",
    "reorganize": ".blank h2",
}
_OPEN = """([view, selector]) => new Promise(resolve => {
    const start = performance.now();
    location.hash = '/' + view;
    const look = () => document.querySelector('.stage').querySelector(selector)
        ? requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)))
        : requestAnimationFrame(look);
    setTimeout(look);
})"""


def opening_times(server, rounds):
    """Milliseconds by view, each in a new profile, and so with its modules still to load."""
    times = {view: [] for view in SHOWN_WHEN}
    with tempfile.TemporaryDirectory() as home, chromium(home) as browser:
        for view, selector in [*SHOWN_WHEN.items()] * rounds:
            with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
                page = context.new_page()
                page.goto(login_link(server))
                page.wait_for_timeout(500)
                times[view].append(page.evaluate(_OPEN, [view, selector]))
    return times


def measure_views(locomo):
    chats = search.read_lines(locomo / "corpus.jsonl")
    lines = [line.partition(": ")[2] for chat in chats for line in chat["text"].splitlines()]
    with account() as sandbox:
        recall.fill_vault(sandbox, lines, notes=10_000)
        for chat in range(200):
            write_transcript(sandbox, f"chat {chat}", *lines[chat * 4 :][:4])
        for command in (["install"], ["import", "claude-code"], ["index"], ["index", "--topics"]):
            sandbox.run(*command)
        with serving(sandbox) as server:
            for view, times in opening_times(server, rounds=3).items():
                yield duration(f"{view} opens, 10,000 notes", times, 1000)
