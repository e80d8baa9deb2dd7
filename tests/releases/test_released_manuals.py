"""What the manual of each release told its readers to type still works."""

import pytest

from tests.releases import tour
from tests.releases.recorded import RELEASES, read
from tests.support.examples import PAGES, examples, run_examples

pytestmark = [pytest.mark.slow, pytest.mark.posix]


def changed_examples():
    """tests/test_manual.py runs those that today's manual still has."""
    seen = set(map(examples, PAGES))
    for release in RELEASES:
        for page, script in read(release, "manual.json")["examples"].items():
            if script not in seen:
                seen.add(script)
                yield pytest.param(script, id=f"{release.name}-{page}")


@pytest.mark.parametrize("script", list(changed_examples()))
def test_the_examples_of_a_page_still_run(sandbox, script):
    result = run_examples(sandbox, script)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_commands_slash_commands_tools_and_routes_give_what_they_gave(sandbox, release):
    recorded = read(release, "manual.json")["tour"]
    taken = tour.take(sandbox, [step for step, _ in recorded])
    broken = [
        f"{step} lacks {sorted(lost)}, and gives {sorted(set(today) - set(then))}"
        for (step, then), (_, today) in zip(recorded, taken, strict=True)
        if (lost := set(then) - set(today))
    ]
    assert not broken, "\n".join(broken)
