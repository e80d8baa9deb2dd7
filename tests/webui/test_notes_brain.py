import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable
from tests.support.judge import sent_data, shaped
from tests.support.sandbox import wait_until
from tests.support.vaults import ENGINEERING, write_notes

CHAT = {"source": "mcp", "session": "one", "folder": "/projects/shop"}
# The draw calls of each frame. A frame starts by clearing.
COUNTING = """window.frames_ = [];
for (const name of ['clear', 'drawArrays', 'drawElements']) {
    const own = WebGLRenderingContext.prototype[name];
    WebGLRenderingContext.prototype[name] = function (...given) {
        name === 'clear' ? frames_.push(0) : frames_[frames_.length - 1]++;
        return own.apply(this, given);
    };
}"""


@pytest.fixture
def vault(sandbox, server):
    vault = write_notes(sandbox.home / "vault", ENGINEERING)
    wait_until(lambda: server.call("vault")["notes"] == len(ENGINEERING))
    return vault


@pytest.fixture
def brain(context, visit):
    context.add_init_script(COUNTING)

    def brain():
        page = visit("brain")
        page.set_viewport_size({"width": 760, "height": 420})  # Here the processor draws it.
        expect(page.locator(".brain-status")).to_contain_text("at rest", timeout=30_000)
        return page

    return brain


def frames_until_rest(page):
    """The draw calls of each, until there has been no frame for a second and a half."""
    frames = []
    while page.wait_for_timeout(1500) or (more := page.evaluate("frames_.splice(0)")):
        frames += more
        assert len(frames) < 2_000, "it does not come to rest"
    return frames


@pytest.mark.slow
def test_it_rests_fires_at_a_recall_and_opens_a_note(server, vault, brain):
    page = brain()
    frames_until_rest(page)
    server.call("recall", query="pgbouncer slots", caller=CHAT)
    expect(page.locator(".brain-status")).to_contain_text("recall · shop Pool sizing")
    assert len(frames_until_rest(page)) > 3
    page.emulate_media(reduced_motion="reduce")
    server.call("path", start="Connection pool", end="Checkout outage", caller=CHAT)
    expect(page.locator(".brain-status")).to_contain_text("Connection pool → Checkout outage")
    assert 1 <= len(frames_until_rest(page)) <= 3

    page.get_by_role("searchbox").fill("pgbouncer")
    expect(page.locator(".brain-legend a")).to_have_text(["Pool sizing"])
    page.locator("canvas").press("ArrowLeft")
    page.locator("canvas").evaluate("""canvas => {
        for (let at = 0; at < 10000 && document.querySelector('.brain-tip').hidden; at++)
            canvas.onpointermove(window.spot = {offsetX: at % 100 * 6, offsetY: at / 100 * 4});
        canvas.setPointerCapture = () => {};
        canvas.onpointerdown(spot), canvas.onpointerup(spot);
    }""")
    expect(page.get_by_label("Reader")).to_contain_text("five slots")
    assert_usable(page)


@pytest.mark.slow
def test_5000_notes_take_as_few_draw_calls_and_a_new_one_moves_no_other(
    sandbox, server, vault, brain
):
    def layout():
        reply = server.call("brain")
        return {
            path: rest
            for path, *rest in zip(*map(reply.get, ("paths", "lobes", "places")), strict=True)
        }

    few = max(frames_until_rest(brain()))
    write_notes(vault, {f"f{n % 9}/{n}.md": f"[[{n // 2}]]" for n in range(5_000)})
    sandbox.run("index")
    assert max(frames_until_rest(brain())) == few
    before = layout()
    write_notes(vault, {"f3/new.md": "x", "later/other.md": "x"})
    after = wait_until(lambda: len(found := layout()) == len(before) + 2 and found)
    assert before.items() <= after.items()
    lobe, place = after["f3/new.md"]
    nearest = min(before.values(), key=lambda each: abs(each[1] - place))
    assert lobe == nearest[0] == "f3"


def test_with_no_webgl_there_is_the_topic_map_with_filters_and_labels(
    context, server, vault, visit, model
):
    context.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    server.call("save", summary="Rates load", workspace="/projects/shop")
    model.respond = lambda request: shaped(
        request, labels=[{"group": int(n), "label": f"<b>Label {n}"} for n in sent_data(request)]
    )
    page = visit("brain")
    expect(page.locator(".topic.memory")).to_have_count(1)
    page.get_by_label("Kind", exact=True).select_option("Notes")
    expect(page.locator(".topic.memory")).to_have_count(0)
    assert model.requests == []
    page.get_by_role("button", name="Label").click()
    page.get_by_role("link", name="<b>Label 0").click()
    expect(page.get_by_label("Topic", exact=True)).to_contain_text("Checkout outage")
    assert_usable(page)


@pytest.mark.slow
def test_the_legend_goes_on_and_a_vault_that_is_away_is_not_empty(sandbox, server, brain):
    vault = write_notes(sandbox.user / "notes", {f"{n}.md": f"Rye {n}" for n in range(10)})
    sandbox.run("vault", str(vault)), sandbox.run("index")
    page = brain()
    page.get_by_label("Search", exact=True).fill("rye")
    page.get_by_role("button", name="Show more (8 of 10)").click()
    expect(page.locator(".brain-legend a")).to_have_count(10)
    vault.rename(sandbox.user / "unplugged")
    expect(page.get_by_text("Plug its drive in")).to_be_visible()
    expect(page.get_by_text("No notes yet")).to_have_count(0)
