import pytest

from ideamine.base.errors import IdeamineError
from tests.support.council import BRIEF, deliberating, plan, shown_in, step_of
from tests.support.judge import shaped
from tests.support.mock_model import text

STEPS = ("strategy", "architecture", "founder_critique", "cto_critique")


def responding(objecting, settling):
    def respond(request):
        if (step := step_of(request)) != "synthesis":
            objections = [f"Objection of {step}."] if step in objecting else []
            return shaped(request, text="Words.", objections=objections)
        settled = [
            {"objection": int(number), "how": "So."}
            for number, words in shown_in(request)["objections"].items()
            if words.removeprefix("Objection of ").rstrip(".") in settling
        ]
        return shaped(request, **plan(shown_in(request)) | {"settled": settled})

    return respond


def dissent(machine):
    (run,) = machine.call("list_runs")["runs"]
    shown = machine.call("show_run", run=run["id"])
    assert shown["run"]["outputs"]["finalPlan"] == shown["message"]
    return shown["message"].partition("## Dissent")[2].partition("### Objections that were met")[0]


@pytest.mark.parametrize(
    ("objecting", "settling", "otherwise"),
    [
        (STEPS, (), ""),
        (STEPS[:2], (), ""),
        (STEPS, STEPS[2:], ""),
        (STEPS, ("strategy",), ""),
        (STEPS, STEPS, "None"),
        ((), (), "Neither seat objected"),
    ],
)
def test_every_objection_stands_until_it_is_met(
    machine, model, seated, objecting, settling, otherwise
):
    model.respond = responding(objecting, settling)
    machine.call("council", **BRIEF)
    said = dissent(machine)
    standing = {step for step in STEPS if f"Objection of {step}." in said}
    assert standing == set(objecting) - set(settling)
    assert [w for w in ("None", "Neither seat objected") if w in said] == [otherwise] * (
        not standing
    )


def test_a_partial_plan_has_the_objections_so_far(machine, model, seated):
    model.respond = lambda r: deliberating(r) if step_of(r) == "strategy" else text("No.")
    with pytest.raises(IdeamineError):
        machine.call("council", **BRIEF)
    assert "**The founder:** Objection of strategy." in dissent(machine)
