"""Only what a reader sees is indexed, and given to a model."""

import json

import pytest

from tests.support.vaults import paths_in

SCENE = json.dumps(
    {"type": "excalidraw", "elements": [{"text": "9%%", "background": "zebra"}] * 400}, indent=1
)
BANNER = "==⚠  Switch to EXCALIDRAW VIEW to see the zebra. ⚠==\n\n"
LABELS = "# Excalidraw Data\n\n## Text Elements\nheron ^zebra123\n\n"


@pytest.mark.parametrize(
    "text",
    [
        "heron %% zebra %% here",
        "%%\n# zebra\n\n[[zebra]] #zebra\n\n" + "zebra " * 2_000 + "\n%%\nheron",
        "A %% zebra\n\nzebra %% heron",
        "heron\n\n%% zebra\n\nzebra",
        "> quoted <!-- zebra\n> zebra --> heron",
        "<!--\n```\nzebra\n``` -->\nheron <!-- zebra -->",
        "`code` heron %% `zebra` %%",
        "- item\n\n    heron %% zebra %%",
        "%% kanban:settings\n```\nzebra\n```\n%%\nheron",
        "<style>\n.zebra { color: red }\n</style>\nheron <script>zebra()</script>",
        '<span style="background: zebra">heron</span>',
        '<div hidden class="x">zebra</div><p style="display: none">zebra</p>heron',
        "<div hidden>zebra</div> heron",
        '<svg width="1"><path class="zebra"/></svg> <img src="zebra.png" alt="heron">',
        "heron\n\n[//]: # (zebra)\n[//]: # (zebra too)",
        "heron\n```compressed-json\nzebra\n```",
        "heron\r\n%%\r\nzebra\r\n%%\r\n",
        f"{BANNER}{LABELS}%%\n## Drawing\n```json\n{SCENE}\n```\n%%",
        f"{BANNER}%%\n{LABELS}## Drawing\n```compressed-json\nzebra\n\nzebra\n```\n%%",
        f"# Text Elements\nheron ^abcd1234\n\n# Drawing\n```json\n{SCENE}\n```",
    ],
    ids=lambda text: text[:30],
)
def test_hidden_text_is_neither_found_nor_read_to_a_model(machine, write, text):
    write({"a.md": text.encode()})
    assert paths_in(machine.call("recall", query="zebra")) == []
    (found,) = machine.call("recall", query="heron", full=True)["notes"]
    assert "zebra" not in found["snippet"]
    read = machine.call("read_note", note="a", caller={"source": "mcp"})["message"]
    assert "heron" in read
    assert "zebra" not in read or "[//]" in read  # A definition may be a link's address.
    assert "zebra" in machine.call("read_note", note="a")["message"]


@pytest.mark.parametrize(
    "text",
    [
        "```mermaid\n%% zebra\n%%\n```",
        "- item\n  ~~~html\n  <!-- zebra -->\n  ~~~",
        "````\n```\n<!-- zebra -->\n```\n````",
        "Code:\n\n    <!-- zebra -->",
        "Type `%%` around a zebra, and `%%` again. ``<!-- ` -->``",
        "Up 5%% for a zebra",
        'Write %% for a percent sign, zebra.\n\n```c\nprintf("%%");\n```',
        "\\%% zebra \\%%",
        "A List<zebra> is a type, and a <script> tag is not closed here",
        '## Drawing\n```json\n{"zebra": 1}\n```',
    ],
)
def test_what_only_looks_hidden_is_found(machine, write, text):
    write({"a.md": text.encode()})
    assert paths_in(machine.call("recall", query="zebra")) == ["a.md"]


def test_the_properties_of_plugins_and_comments_among_properties_are_not_indexed(machine, write):
    write({"a.md": "---\nexcalidraw-export-transparent: true\nowner: heron\n# zebra\n---\nText."})
    assert machine.call("recall", query="transparent zebra heron")["unknown_words"] == [
        "transparent",
        "zebra",
    ]


def test_a_link_at_the_end_of_a_very_long_paragraph_counts(machine, write):
    write({"a.md": "word [\n" * 9_000 + "[[b]] `[[c]]`", "b.md": "x", "c.md": "y"})
    connections = machine.call("explain", note="a")["connections"]
    assert [each["path"] for each in connections if each["kind"] == "references"] == ["b.md"]
