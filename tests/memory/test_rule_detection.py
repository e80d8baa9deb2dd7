import json

import pytest

from ideamine.memory.rule_detection import rules_in
from tests.support.transcripts import SAMPLES

ORDER = "Always answer in French."


def verdicts(prompts):
    return {prompt: [each.verdict for each in rules_in(prompt)] for prompt in prompts}


@pytest.mark.parametrize(
    ("expected", "prompts"),
    [
        (
            ["rule"],
            [
                "Always run tsc before committing",
                "never push to main",
                "Never log passwords.",
                "Never, ever push to main",
                "never `git push --force`",
                "Never commit code that is not yet tested",
                "Never run the following commands: rm -rf, git reset",
                "You are a bit verbose. From now on keep answers short",
                "I got this error: ENOENT. From now on always check that the file exists",
                "In all my projects, use pnpm",
                "From now on keep your answers short",
                "ok, going forward use pnpm",
                "That broke the build, from now on run the tests first",
                "Please make sure to always add a test for a bug fix",
                "Can you always put the command first?",
                "Whenever you open a PR, add a test plan",
                "In this repo, use tabs for indentation.",
                "The total is wrong. Also, never edit the generated client. Is it cached?",
                "From now on:\n- sign every commit",
                "don't ever rebase shared branches",
            ],
        ),
        (
            ["doubtful"],
            [
                "please don't squash commits",
                "stop adding emojis",
                "I prefer tabs over spaces",
                "we always write migrations by hand",
                "from now on do it like that",
                "If the file is missing, always fall back to the default.",
                "Changes to the form:\n- rename the field\n- never submit twice",
            ],
        ),
        (
            [],
            [
                "let's fix 3 too",
                "hey, tests are red on main, can you look",
                "use port 3001, 3000 is taken",
                "don't worry about the warnings",
                "never mind, revert it",
                "Update the lockfile in all repos",
                "run npm install in every project",
                "Whenever you're ready, commit and push",
                "whenever you get a chance, update the readme",
                "add a flag so we can extend it in the future",
                "save the output to notes.txt for future reference",
                "Make the sidebar visible at all times",
                "Moving forward, let's fix the login bug",
                "Create a firewall rule: allow 443",
                "never seen that error before",
                "always fails on the second run",
                "it always crashes when I save",
                "should we always run the linter?",
                "never push to main for now",
                "In this repo, find the unused helpers",
                "we might want a queue in the future",
            ],
        ),
    ],
    ids=["rule", "doubtful", "neither"],
)
def test_an_order_is_a_rule_only_if_it_says_that_it_lasts(expected, prompts):
    assert verdicts(prompts) == dict.fromkeys(prompts, expected)


def test_plans_pastes_quotations_and_claude_codes_wording_hold_no_rules():
    wrappings = [
        "Implement the following plan:\n\n{}",
        "Do this\n\n## Constraints\n\n{}",
        "This session is being continued from a previous conversation. {}",
        "Stop hook feedback:\n{}",
        '<pasted_content id="1">{}</pasted_content id="1">',
        "<task-notification>{}</task-notification>",
        "```\n{}\n```",
        "> {}",
        'It has "{}" in it',
        "The reviewer wrote: Looks fine. {}",
        "Here is their guide:\n\nBe kind.\n\n{}",
        "Write a system prompt for our bot. {}",
        "I copied this from the wiki\n\n{}",
        "Proofread:\n{}",
        "Change the banner to:\n{}",
        "My colleague sent me this\n\n{}",
        "A line of a long document.\n" * 20 + "{}",
    ]
    prompts = [each.format(ORDER) for each in wrappings]
    assert verdicts(prompts) == {prompt: [] for prompt in prompts}


def test_no_invented_order_for_one_moment_becomes_a_rule():
    lines = (SAMPLES / "no-rules.jsonl").read_bytes().splitlines()
    orders = list(map(json.loads, lines))
    assert [prompt for prompt, found in verdicts(orders).items() if "rule" in found] == []
