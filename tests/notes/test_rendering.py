"""What the reader shows of Obsidian's syntax."""

import json
import threading
import webbrowser
from types import SimpleNamespace

import pytest

from ideamine.base.errors import InvalidInput
from ideamine.notes import reader

OTHERS = {
    "Other.md": "## A\nalpha ![[Shown]]\n### B\nbeta\n## C\n- one ^x1\n- two\n\n^list",
    "files/My plan.pdf": b"%PDF",
    "files/a.png": b"png",
}
SHOWN = {
    "> [!tip] A *b*\n> c": "callout:tip(span(A em(b))p(c))",
    "> [!FAQ]-\n> > [!x|wide]+ In": "callout:faq:-(span(Faq)callout:x:+(span(In)))",
    "> [!note]\n> - a": "callout:note(span(Note)ul(li(a)))",
    "> a\n> [!note]": "blockquote(p(abr()[!note]))",
    "==a **b** `c == d`== e": "p(mark(a strong(b) code(c == d)) e)",
    "if a==b or c==d, x == y == z": "p(if a==b or c==d, x == y == z)",
    "这是==重点==了 \\==a==": "p(这是mark(重点)了 ==a==)",
    "a[^n] b^[In *line*]\n\n[^n]: One\n  two": (
        "p(afootnote_ref:1() bfootnote_ref:2())footnotes(footnote:1(p(Onebr()two"
        "footnote_anchor:1()))footnote:2(p(In em(line)footnote_anchor:2())))"
    ),
    "See https://a.org/b_c_d. Or (www.a.org)": (
        "p(See web:https://a.org/b_c_d(https://a.org/b_c_d). Or (web:http://www.a.org(www.a.org)))"
    ),
    "main.py and README.md": "p(main.py and README.md)",
    "a %%b%% c <!-- d -->\n\n%%\ne\n\n# f\n%%\n\ng": "p(a  c)p(g)",
    "`%%a%%`\n```\n%%b%%\n```": "p(code(%%a%%))pre(%%b%%\n)",
    "> [!note] a %%b%%\n> %%\n> c\n> %%\n> d": "callout:note(span(a)p(d))",
    "|a|\n|-:|\n%%b%%\n|c<br>d|": "table(thead(tr(th:right(a)))tbody(tr(td:right(cbr()d))))",
    "- [ ] a\n- [/] b\n\n[x] c": "ul(task: (a)task:/(b))p([x] c)",
    "$a_1 * b_2 * c$ costs $5 or $10\n\n$$\nx_1\n$$": (
        "p(code($a_1 * b_2 * c$) costs $5 or $10)pre(x_1)"
    ),
    "H<sub>2</sub>O <u onclick=x>a</u> <b>c</b>": "p(Hsub(2)O <u onclick=x>a</u> <b>c</b>)",
    "a ^x-1": "p(ablock_id:^x-1())",
    "[[my plan.pdf#page=2|a]] [b](files/My%20plan.pdf) [[no.pdf]]": (
        "p(file:files/My plan.pdf(a) file:files/My plan.pdf(b) missing:no.pdf(no.pdf))"
    ),
    "![[a.png|100]] ![A|50x9](a.png)": "p(image:files/a.png:100(a.png) image:files/a.png:50(A))",
    "![[Other#A|a]]": (
        "p(embed:Other.md(note:Other.md:A(a)h2(A)p(alpha note:Shown.md(Shown))h3(B)p(beta)))"
    ),
    "![[Other#^x1|a]]": "p(embed:Other.md(note:Other.md:^x1(a)ul(li(oneblock_id:^x1()))))",
    "![[Other#^list|a]]": (
        "p(embed:Other.md(note:Other.md:^list(a)ul(li(oneblock_id:^x1())li(two))))"
    ),
}


def outline(nodes):
    def one(node):
        if isinstance(node, str):
            return node
        node = node if isinstance(node, dict) else vars(node)
        name = ":".join(filter(None, (node[key] for key in ("kind", "label", "to", "place"))))
        return f"{name}({outline(node['children'])})"

    return "".join(map(one, nodes))


@pytest.fixture
def read(machine, write):
    def read(text):
        write(OTHERS | {"Shown.md": text})
        return machine.call("read_note", note="Shown", formatted=True)

    return read


def test_each_kind_of_markup(read):
    assert {text: outline(read(text)["tree"]) for text in SHOWN} == SHOWN


def test_properties_keep_their_spelling_and_their_links(read):
    header = 'dueOn: 1.10\ntags: [a, "#b"]\nup: [[Other]]\nsee:\n  - "[[Other]]"\n  - a *b*\nno:'
    assert outline(read(f"---\n{header}\n---\n")["properties"]) == (
        "property:dueOn(span(1.10))property:tags(tag(#a)tag(#b))"
        "property:up(span(note:Other.md(Other)))"
        "property:see(span(note:Other.md(Other))span(a *b*))property:no()"
    )


def test_a_link_in_a_footnote_is_a_backlink(machine, read):
    read("A claim.[^1]\n\n[^1]: [[Other]]")
    steps = machine.call("explain", note="Other")["connections"]
    assert [step["path"] for step in steps if step["is_backlink"]] == ["Shown.md"]


def test_a_report_keeps_what_only_obsidian_takes_for_markup():
    text = "^[a-z] ==a== %%time%% $a$ <u>b</u> ^c"
    assert outline(reader.to_tree(text, lambda target: None)) == f"p({text})"


def test_a_canvas_is_read_by_its_groups(machine, write):
    nodes = [
        {"id": "g", "type": "group", "label": "Later", "x": 0, "y": 0, "width": 99, "height": 99},
        {"id": "a", "type": "text", "text": "%%aside%%**Sow**", "x": 5, "y": 5},
        {"id": "b", "type": "file", "file": "files/a.png", "x": 500, "y": 50},
    ]
    edges = [{"id": "e", "fromNode": "a", "toNode": "b", "label": "then"}]
    write(OTHERS | {"a.canvas": json.dumps({"nodes": nodes, "edges": edges}), "b.canvas": "[1"})
    assert outline(machine.call("read_canvas", path="a.canvas")["tree"]) == (
        "card(p(image:files/a.png(files/a.png)))h2(Later)card(p(strong(Sow)))"
        "h2(Arrows)ul(li(Sow → files/a.png: then))"
    )
    with pytest.raises(InvalidInput, match="damaged"):
        machine.call("read_canvas", path="b.canvas")


def test_a_desktop_opens_a_pdf_but_runs_no_program(machine, write, monkeypatch):
    vault = write(OTHERS | {"run.bat": "x"})
    opened = []
    has_opened = threading.Event()
    monkeypatch.setattr(webbrowser, "open", lambda link: (opened.append(link), has_opened.set()))
    monkeypatch.setattr(machine.app, "host", SimpleNamespace(desktop=object()))
    (vault / "link.pdf").symlink_to("run.bat")
    for program in ("run.bat", "link.pdf"):
        assert not machine.call("open_attachment", path=program)["is_opened"]
    assert machine.call("open_attachment", path="files/My plan.pdf")["is_opened"]
    assert has_opened.wait(20)
    assert opened == [(vault / "files/My plan.pdf").as_uri()]


def test_only_files_of_the_vault_are_served_and_only_after_a_login(server):
    def status(path, token=server.token):
        headers = {"Authorization": f"Bearer {token}"}
        return server.http.get("/attachment", params={"path": path}, headers=headers).status_code

    server.call("add_note", text="a")
    assert [status(path) for path in ("Inbox/a.md", "no.pdf", "../archive.db")] == [200, 404, 400]
    assert status("Inbox/a.md", token="wrong") == 401
