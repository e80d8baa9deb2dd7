"""The dashboard gets its modules joined, and they are the modules that a browser would load."""

from playwright.sync_api import expect

from tests.support.sandbox import REPOSITORY

WEBUI = REPOSITORY / "webui"
# These start a page or a worker, and export nothing.
NOT_FOR_IMPORT = {"dashboard.js", "early.js", "capture.js", "service-worker.js"}
EXPORTS = """([folder, paths]) => Promise.all(paths.map(async (path) => {
    const module = await import(folder + path);
    return [path, Object.entries(module).map(([name, value]) => [name, typeof value])];
}))"""


def test_each_module_has_the_same_exports_joined_as_by_itself(visit):
    paths = {file.relative_to(WEBUI).as_posix() for file in WEBUI.rglob("*.js")} - NOT_FOR_IMPORT
    paths = sorted(path for path in paths if not path.startswith("publishing/"))
    page = visit("usage")
    expect(page.get_by_role("heading", name="Usage")).to_be_visible()
    joined = page.evaluate(EXPORTS, ["/static/joined/", paths])
    assert all(exports for _, exports in joined)
    assert joined == page.evaluate(EXPORTS, ["/static/", paths])


def test_the_board_takes_two_scripts_and_another_view_one(context, visit):
    scripts = []
    context.on("request", lambda sent: sent.url.endswith(".js") and scripts.append(sent.url))
    page = visit()
    page.locator(".card").first.wait_for()
    assert len(scripts) == 2
    page.get_by_role("link", name="Settings").click()
    expect(page.get_by_role("heading", name="Settings")).to_be_visible()
    assert len(scripts) == 3


def test_only_a_module_of_the_pages_is_joined(server):
    for path in ("missing.js", "index.html", "lib", "%2e%2e/webui/early.js", "%00.js"):
        assert server.http.get(f"/static/joined/{path}").status_code == 404
