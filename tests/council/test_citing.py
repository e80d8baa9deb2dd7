import pytest

from ideamine.council import writing
from ideamine.council.citing import (
    NO_FIGURE,
    NO_LINK,
    NO_QUOTE,
    Finding,
    Quote,
    check_against_sources,
)
from ideamine.council.research.sources import Research, Source
from ideamine.council.runs import Plan, Task
from ideamine.notes import reader

PAGE = "https://wiki.example/Frost_(weather)"
SAID = "I lose my seedlings every spring, and so do 60% of us"
RESEARCH = Research("", "", [Source(url=PAGE, title="Frost", text=SAID)])
FALSE = "nobody has ever said this"


@pytest.mark.parametrize(
    ("text", "removed"),
    [
        (f'"{FALSE}" [S1, S2]', NO_QUOTE),
        (f"As [S1] puts it, “{FALSE}”", NO_QUOTE),
        (f"> {FALSE} [S1]", NO_QUOTE),
        ("It has 40,500 searches a month [S1]", NO_FIGURE),
        ("See [this](https://invented.example/a)", NO_LINK),
        ('"I lose my seedlings every spring" [S1], like 60% of us', None),
        (f"See {PAGE} and https://api.example/v1", None),
        ('Call it "Frost Pro" [S1]', None),
        ("Aim for 25% of visitors", None),
    ],
)
def test_what_the_sources_do_not_bear_out_is_removed(text, removed):
    kept = check_against_sources(text, RESEARCH, brief="It calls https://api.example/v1 daily")
    assert removed in kept if removed else kept == text


def test_a_finding_has_no_statistic_of_its_own():
    finding = Finding("Size", "A $2.3B market in 2026, where 73% pay", [Quote(1, SAID)])
    assert (
        check_against_sources(finding, RESEARCH).text
        == f"A {NO_FIGURE} market in 2026, where {NO_FIGURE} pay"
    )


def test_a_title_and_a_prompt_lose_an_invented_address():
    plan = Plan.outline("", [Task("Read https://invented.example", "")])
    plan.prompts.append("Follow https://invented.example/setup and call https://api.example/v1")
    kept = check_against_sources(plan, RESEARCH, brief="It calls https://api.example/v1 daily")
    assert kept.backlog[0].title == f"Read {NO_LINK}"
    assert kept.prompts == [f"Follow {NO_LINK} and call https://api.example/v1"]


def test_code_survives_in_a_prompt_and_in_an_idea_and_renders_as_text():
    code = r"Make <Alert> return Promise<Forecast>, with rows[0]: first and calls[0](x)"
    plan = Plan.outline(code + r" \<img src=x> ![a](b.png)", [Task(code, code)])
    plan.prompts.append(f"# Notes\n{code} http://localhost:8000 {PAGE}")
    kept = check_against_sources(plan, RESEARCH)
    assert (kept.prompts, kept.backlog[0].title) == (plan.prompts, code)
    assert writing.as_text(kept.backlog[0].detail) == code
    (paragraph,) = reader.to_tree(kept.summary, lambda target: None)
    assert "".join(paragraph.children) == code + " <img src=x> ![a](b.png)"
