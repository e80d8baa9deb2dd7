"""How fast the board opens and scrolls in Chromium."""

import tempfile
from functools import partial

from tests.benchmarks.harness import archive_of, duration, p95, ratio, released_archive_of, serving
from tests.benchmarks.hook import take_turns
from tests.support.browser import chromium, login_link

_VIEWPORT = {"width": 1280, "height": 800}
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


def measure_board():
    with (
        serving(released_archive_of(10_000)) as released,
        serving(archive_of(10_000)) as server,
        tempfile.TemporaryDirectory() as home,
        chromium(home) as browser,
    ):
        openings = (partial(_opening_time, browser, each) for each in (released, server))
        before, now = take_turns(15, *openings)
        frames = _frame_times(browser, server)
    yield ratio("Board opens, to release 1.0.0", now, before, 0.6)
    # At 60 Hz a frame takes 17 ms, and one that is dropped shows as 33.
    yield duration("Frame while scrolling, p95", frames, 20, p95)


def _opening_time(browser, server):
    """Milliseconds from navigation to painted cards, in a new profile."""
    with browser.new_context(viewport=_VIEWPORT) as context:
        page = context.new_page()
        page.goto(login_link(server), wait_until="commit")
        return page.evaluate(_UNTIL_PAINTED)


def _frame_times(browser, server):
    """Milliseconds of each frame, while the inbox scrolls by 7,200 pixels a second."""
    with browser.new_context(viewport=_VIEWPORT) as context:
        page = context.new_page()
        page.goto(login_link(server), wait_until="commit")
        page.evaluate(_UNTIL_PAINTED)
        frames = page.evaluate(_SCROLL)
    assert frames, "scrolling showed no other cards"
    return frames
