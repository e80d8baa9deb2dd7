"""Measures whether a capture shows the right past, and a prompt the right waiting idea."""

import tomllib
from contextlib import closing

from ideamine.app import indexing
from tests.support.machine import Machine
from tests.support.transcripts import SAMPLES


def measure(sandbox, name):
    """For captures and for prompts: precision, recall, and the cases that went wrong."""
    samples = tomllib.loads((SAMPLES / "relevance" / f"{name}.toml").read_text())
    with closing(Machine(sandbox.home, sandbox.project)) as machine:
        texts = _fill(machine, samples)

        def captured(text):
            reply = machine.call("add", text=text)
            machine.call("rm", ids=[reply["ideas"][0]["id"]])
            return "\n".join(reply["past"])

        def prompted(text):
            machine.wait(days=8)  # An idea that was shown rests for a week.
            return machine.call("chat_prompted", prompt=text, caller={"session": text})[
                "for_the_user"
            ]

        return {
            kind: _score(samples[kind], texts, respond)
            for kind, respond in {"captures": captured, "prompts": prompted}.items()
        }


def _fill(machine, samples):
    for lane in ("done", "dropped", "do"):
        for text in samples[lane].values():
            machine.call("update", id=machine.add(text)["id"], status=lane)
    for kind in ("decision", "rejected"):
        for text in samples[kind].values():
            machine.call("remember", kind=kind, text=text)
    indexing.embed_all(machine.app, machine.app.searchers, lambda *progress: None)
    return {
        key: text
        for part in samples.values()
        if isinstance(part, dict)
        for key, text in part.items()
    }


def _score(cases, texts, respond):
    right, shown, wrong = 0, 0, []
    for text, *wanted in cases:
        response = respond(text)
        keys = [key for key, stored in texts.items() if stored in response]
        right, shown = right + len(set(keys) & set(wanted)), shown + len(keys)
        wrong += [(text, keys)] * (keys != wanted)
    return right / max(shown, 1), right / sum(len(case) - 1 for case in cases), wrong
