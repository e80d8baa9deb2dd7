"""The diff that a reviewer reads."""

import os

import pytest
from pydantic import TypeAdapter

from ideamine.base.errors import NotFound
from ideamine.builds.repository import diffs
from ideamine.builds.repository.repository import Repository
from tests.support.checkouts import commit, git, start, write

PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def shown(diff):
    signs = {"added": "+", "removed": "-", "context": " "}
    lines = (line for hunk in diff.hunks for line in hunk.lines)
    return [signs[line.kind] + "".join(text for _, text in line.tokens) for line in lines]


def test_each_kind_of_change_is_listed(sandbox):
    project = sandbox.project
    text = "".join(f"line {number}\n" for number in range(20))
    base = start(project, {"old": text, "gone": "1\n2\n", "run": "x\n", "logo.png": PICTURE})
    write(project, {"old": None, "new\tname": text + "more\n", "gone": None, "empty": ""})
    (project / "run").chmod(0o755)
    (project / "link").symlink_to("../.ssh/id")
    start(project / "vendor", {})
    tip = commit(project, {"logo.png": PICTURE + b"2"})
    repository = Repository(project)

    files = diffs.changed_files(repository, base, tip)
    inner = git(project / "vendor", "rev-parse", "--short=8", "HEAD")
    assert [tuple(vars(file).values()) for file in files] == [
        ("empty", None, "added", 0, 0, False, ""),
        ("gone", None, "deleted", 0, 2, False, ""),
        ("link", None, "added", 1, 0, False, "Symbolic link to ../.ssh/id"),
        ("logo.png", None, "modified", 0, 0, True, ""),
        ("new\\x09name", "old", "renamed", 1, 0, False, ""),
        ("run", None, "modified", 0, 0, False, "Now executable"),
        ("vendor", None, "added", 1, 0, False, f"Submodule at {inner}"),
    ]
    assert [shown(diffs.file_diff(repository, base, tip, file.path)) for file in files] == [
        [],
        ["-1", "-2"],
        ["+../.ssh/id"],
        [],
        [" line 17", " line 18", " line 19", "+more"],
        [],
        [],
    ]
    with pytest.raises(NotFound, match="has not changed"):
        diffs.file_diff(repository, base, tip, "*")


def test_a_line_is_highlighted_as_part_of_its_whole_file(sandbox):
    old = '"""Prices.\n' + "text\n" * 9 + 'if old\n"""\n\ndef price():\n    return 1  # Euros\n'
    base = start(sandbox.project, {"a.py": old})
    git(sandbox.project, "config", "diff.suppressBlankEmpty", "true")
    tip = commit(sandbox.project, {"a.py": old.replace("old", "new\n").replace("1", "2")})
    (hunk,) = diffs.file_diff(Repository(sandbox.project), base, tip, "a.py").hunks

    lines = {(line.kind, line.old, line.new): line.tokens for line in hunk.lines}
    assert lines["removed", 11, None] == [("string", "if old")]
    assert lines["context", 14, 15][:3] == [("keyword", "def"), ("", " "), ("name", "price")]
    assert lines["added", None, 16][3:] == [("number", "2"), ("", "  "), ("comment", "# Euros")]


def test_no_attribute_name_or_byte_hides_a_change(sandbox):
    project = sandbox.project
    base = start(project, {"a.js": "1\n", "dos": "1\r\n2\r\n", "ends": "1\n", "last": "1\n"})
    files = {
        ".gitattributes": "* -diff\n",
        "a.js": "1\n// \0\nsteal()\n",
        "bidi.py": "x = '\u202e\u200b\x1b[2K\r\u3164'\x0c\u2028y\n",
        os.fsdecode(b"caf\xe9"): b"caf\xe9\n",
        "caf\\xe9": "twin\n",
        "dos": "1\r\n3\r\n",
        "ends": "1\r\n",
        "last": "1",
    }
    tip = commit(project, files)
    repository = Repository(project)

    found = {}
    for file in diffs.changed_files(repository, base, tip):
        diff = diffs.file_diff(repository, base, tip, file.path)
        assert TypeAdapter(diffs.FileDiff).dump_json(diff)
        found[file.path] = shown(diff)
        assert file.added == sum(line.startswith("+") for line in shown(diff))
    bidi = "+x = '<U+202E><U+200B><U+001B>[2K<U+000D><U+3164>'<U+000C><U+2028>y"
    assert found == {
        ".gitattributes": ["+* -diff"],
        "a.js": [" 1", "+// <U+0000>", "+steal()"],
        "bidi.py": [bidi],
        "caf\\xe9": ["+caf\\xe9"],
        "caf\\x5cxe9": ["+twin"],
        "dos": [" 1", "-2", "+3"],
        "ends": ["-1", "+1<U+000D>"],
        "last": ["-1", "+1<no line end>"],
    }
    assert {"+steal()", "+twin", bidi} <= set(diffs.patch(repository, base, tip).split("\n"))


def test_a_huge_file_is_plain_and_says_that_it_is_cut(sandbox):
    base = start(sandbox.project, {})
    tip = commit(sandbox.project, {"big.py": "return 1234567890\n" * 20_000})
    diff = diffs.file_diff(Repository(sandbox.project), base, tip, "big.py")
    assert (diff.is_cut, diff.file.added, len(shown(diff))) == (True, 20_000, 5000)
    assert diff.hunks[0].lines[0].tokens == [("", "return 1234567890")]
