"""How fast each view of the memory opens from the board."""

import tempfile

from tests.benchmarks import recall, search
from tests.benchmarks.harness import account, duration, serving
from tests.support.browser import chromium, login_link
from tests.support.transcripts import write_transcript

_NOTES = 10_000
SHOWN_WHEN = {
    "home": "[aria-label='Largest clusters']",
    "notes": ".tile",
    "memories": ".result",
    "collections": ".item",
    "guidance": ".item",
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

# The legend shows before the brain is drawn, so this waits for the frames themselves: the first
# with a dot for each note, and the first with the synapses too. Reading a frame's pixels waits
# until they exist. The tissue alone has no strong colour.
_OPEN_BRAIN = """notes => new Promise((resolve, reject) => {
    const {drawArrays} = WebGLRenderingContext.prototype;
    let hasSynapses = false, first;
    WebGLRenderingContext.prototype.drawArrays = function (mode, from, count) {
        drawArrays.call(this, mode, from, count);
        hasSynapses ||= mode === this.LINES;
        if (mode !== this.POINTS || count < notes) return;
        const {width, height} = this.canvas, isWhole = hasSynapses;
        const pixels = new Uint8Array(4 * width * height);
        this.readPixels(0, 0, width, height, this.RGBA, this.UNSIGNED_BYTE, pixels);
        requestAnimationFrame(() => setTimeout(() => {
            const elapsed = performance.now() - start;
            first ??= {elapsed, pixels};
            if (!isWhole) return;
            if (coloured(first.pixels) > notes) resolve([first.elapsed, elapsed]);
            else reject(`only ${coloured(first.pixels)} pixels of the first picture show notes`);
        }));
    };
    function coloured(pixels) {
        let total = 0;
        for (let at = 0; at < pixels.length; at += 4) {
            const colour = pixels.subarray(at, at + 3);
            total += Math.max(...colour) - Math.min(...colour) > 32;
        }
        return total;
    }
    setTimeout(reject, 120_000, 'the notes were not drawn');
    const start = performance.now();
    location.hash = '/brain';
})"""


def opening_times(server, rounds):
    """Milliseconds by view, each in a new profile, and so with its modules still to load."""
    scripts = {view: (_OPEN, [view, selector]) for view, selector in SHOWN_WHEN.items()}
    scripts["brain"] = (_OPEN_BRAIN, _NOTES)
    times = {view: [] for view in scripts}
    with tempfile.TemporaryDirectory() as home, chromium(home) as browser:
        for view, script in [*scripts.items()] * rounds:
            with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
                page = context.new_page()
                page.goto(login_link(server))
                page.wait_for_timeout(500)
                times[view].append(page.evaluate(*script))
    return times


def measure_views(locomo):
    chats = search.read_lines(locomo / "corpus.jsonl")
    lines = [line.partition(": ")[2] for chat in chats for line in chat["text"].splitlines()]
    with account() as sandbox:
        recall.fill_vault(sandbox, lines, notes=_NOTES)
        for chat in range(200):
            write_transcript(sandbox, f"chat {chat}", *lines[chat * 4 :][:4])
        for command in (["install"], ["import", "claude-code"], ["index"], ["index", "--topics"]):
            sandbox.run(*command)
        with serving(sandbox) as server:
            times = opening_times(server, rounds=5)
    first, whole = zip(*times.pop("brain"), strict=True)
    yield duration("Brain's first picture, 10,000 notes", first, 1000)
    yield duration("Brain with its synapses", whole, 2000)
    for view, each in times.items():
        yield duration(f"{view} opens, 10,000 notes", each, 1000)
