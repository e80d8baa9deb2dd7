"""How fast the board opens and scrolls in Chromium."""

import tempfile

from tests.benchmarks.harness import archive_of, duration, p95, serving
from tests.support.browser import chromium, login_link

_UNTIL_PAINTED = """() => new Promise(resolve => {
    const look = () => document.querySelector('.card')
        ? requestAnimationFrame(() => resolve(performance.now()))
        : requestAnimationFrame(look);
    look();
})"""
_SCROLL = """async () => {
    const lane = document.querySelector('[data-lane="inbox"] .lane-scroll');
    const frame = () => new Promise(requestAnimationFrame);
    const first = lane.querySelector('.card').textContent;
    const frames = [];
    for (let before = await frame(); frames.length < 300; ) {
        lane.scrollTop += 120;
        const now = await frame();
        frames.push(now - before);
        before = now;
    }
    return lane.querySelector('.card').textContent === first ? [] : frames;
}"""


def measure(server, openings):
    """Milliseconds from navigation to painted cards, each in a new profile; and of each frame
    while the inbox scrolls by 7,200 pixels a second."""
    times = []
    with tempfile.TemporaryDirectory() as home, chromium(home) as browser:
        for _ in range(openings):
            for earlier in browser.contexts:
                earlier.close()
            page = browser.new_context(viewport={"width": 1280, "height": 800}).new_page()
            page.goto(login_link(server), wait_until="commit")
            times.append(page.evaluate(_UNTIL_PAINTED))
        frames = page.evaluate(_SCROLL)
    assert frames, "scrolling showed no other cards"
    return times, frames


def measure_board():
    with serving(archive_of(10_000)) as server:
        openings, frames = measure(server, openings=10)
    yield duration("Board opens", openings, 1000)
    # At 60 Hz a frame takes 17 ms, and one that is dropped shows as 33.
    yield duration("Frame while scrolling, p95", frames, 20, p95)
