"""The manual tells the truth: its examples run, and its commands and links exist."""

import re

import click
import pytest

import write_references
from ideamine.cli.main import program
from tests.support.examples import PAGES, examples, run_examples
from tests.support.sandbox import REPOSITORY


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.posix
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run(sandbox, page):
    result = run_examples(sandbox, examples(page))
    assert result.returncode == 0, result.stderr


def unknown_words(line):
    """The commands and options in `ideamine …` that do not exist."""
    command, context, options = program, click.Context(program), {"--help"}
    for word in re.findall(r"[^\s\[\]]+", re.sub(r'"[^"]*"|#.*', "TEXT", line))[1:]:
        options |= {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        if re.fullmatch(r"--[a-z-]+", word) and word not in options:
            yield word
        elif isinstance(command, click.Group) and re.fullmatch(r"[a-z][a-z-]*", word):
            command = command.get_command(context, word)
        if command is None:
            yield word
            return


def test_the_commands_that_pages_and_messages_name_exist():
    assert list(unknown_words("ideamine runs file 12")) == ["file"]
    assert list(unknown_words("ideamine forget ID --for-good")) == ["--for-good"]
    sources = [*REPOSITORY.glob("desktop/**/*.py"), *REPOSITORY.glob("webui/**/*.js")]
    named = {
        line
        for file in (*PAGES, *sources, REPOSITORY / "packaging" / "plugin" / "skills.toml")
        for line in re.findall(r"`(ideamine [a-z-][^`$]*)`", text_of(file))
    }
    blocks = (re.findall(r"```bash\n(.*?)```", text_of(page), re.DOTALL) for page in PAGES)
    named |= {line for each in blocks for line in re.findall(r"(?m)^ideamine .*", "".join(each))}
    assert len(named) > 100
    assert {line for line in named - {"ideamine hook"} if any(unknown_words(line))} == set()


def test_links_lead_somewhere():
    def exists(page, link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not (anchor and target.exists()):
            return target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", text_of(target).lower())
        return anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]

    links = [(p, link) for p in PAGES for link in re.findall(r"\]\((?!http)([^)]+)\)", text_of(p))]
    assert len(links) > 100
    assert [(page.name, link) for page, link in links if not exists(page, link)] == []


def test_the_references_are_current():
    written = {each.name: text_of(each) for each in write_references.FOLDER.iterdir()}
    assert written == write_references.files(), "Run packaging/generate.py."
