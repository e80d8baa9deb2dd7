"""What memory makes of real chats. The folder has `projects/` and `commits.jsonl`.

What only a reader can judge is looked up in model-made labels, by the chat's id and a hash of our
output. An output with no label counts as wrong, and is written to `build/unlabelled.jsonl`.
"""

import hashlib
import json
import re
from contextlib import closing, contextmanager
from dataclasses import dataclass

from ideamine.app import indexing
from ideamine.chats import prose
from ideamine.chats.chat import ChatMessage
from ideamine.interop.transcripts.claude_code import transcript
from ideamine.memory.rule_detection import rules_in
from tests.benchmarks.hardship import own_account
from tests.benchmarks.harness import at_least, report
from tests.support.machine import Machine
from tests.support.sandbox import REPOSITORY
from tests.support.transcripts import SAMPLES

TUNED_ON = ("dev2", "dev3", "dev4")

_LABELS = SAMPLES / "chat-labels.json"
_UNLABELLED = REPOSITORY / "build" / "unlabelled.jsonl"
_ONE_IDEA_IN = 5


@dataclass(frozen=True)
class RealChat:
    session: str
    prompts: list
    started: str


class Labels:
    def __init__(self):
        self._known = json.loads(_LABELS.read_bytes())
        _UNLABELLED.parent.mkdir(exist_ok=True)
        _UNLABELLED.write_text("")

    def share(self, name, kind, outputs, target):
        """`outputs` are pairs of a chat's id and what was made of it."""
        verdicts = [self._verdict(kind, *each) for each in outputs]
        right, unknown = verdicts.count(True), verdicts.count(None)
        detail = f"{right} of {len(verdicts)}, model-labelled; {unknown} with no label"
        if not verdicts:
            return report(name, "none", f"{target:.2f}", False, "there was nothing to judge")
        return at_least(name, right / len(verdicts), target, detail)

    def states_a_rule(self, session, prompt):
        """All prompts were read, and only those that do are listed."""
        return _key(session, prompt) in self._known["stated_rule"]

    def _verdict(self, kind, session, output):
        key = _key(session, output)
        if (verdict := self._known.get(kind, {}).get(key)) is None:
            with _UNLABELLED.open("a", encoding="utf-8") as file:
                case = {"kind": kind, "id": key, "chat": session, "output": output}
                print(json.dumps(case), file=file)
        return verdict


def measure(chats):
    """On the developers whose chats nothing was tuned on."""
    labels, judged = Labels(), chats_in(chats, lambda developer: developer not in TUNED_ON)
    commits = [json.loads(line) for line in (chats / "commits.jsonl").read_bytes().splitlines()]
    yield from rules(judged, labels)
    yield from digests(chats, judged, labels)
    yield from the_past(judged, commits, labels)
    yield from waiting_ideas(judged, commits, labels)


def chats_in(folder, is_wanted):
    found = []
    for file in sorted(folder.glob("projects/*/*.jsonl")):
        if is_wanted(file.parent.name.split("-")[2]):
            said = [event for event in transcript(file).events if isinstance(event, ChatMessage)]
            typed = [each.text for each in said if (each.role, each.kind) == ("user", "message")]
            found.append(RealChat(file.stem, typed, min(each.at for each in said)))
    return sorted(found, key=lambda chat: chat.started)


def rules(chats, labels):
    typed = [(chat.session, prompt) for chat in chats for prompt in chat.prompts]
    spotted = [(session, rules_in(prompt)) for session, prompt in typed]
    for verdict, name, most in (("rule", "Rules", 0.01), ("doubtful", "Proposals", 0.02)):
        prompts = sum(any(each.verdict == verdict for each in found) for _, found in spotted)
        share, detail = prompts / len(spotted), f"{prompts} of {len(spotted):,}"
        yield report(f"{name}, of the prompts", f"{share:.3f}", most, share <= most, detail)
    caught = [(chat, e.text) for chat, found in spotted for e in found if e.verdict == "rule"]
    yield labels.share("Rules that are true", "rule", caught, 0.8)
    stated = [rules_in(text) for session, text in typed if labels.states_a_rule(session, text)]
    print(f"Stated rules that are caught or proposed: {sum(map(bool, stated))} of {len(stated)}")


def digests(folder, chats, labels):
    with _machine() as machine:
        ends = []
        for chat in chats:  # Each on its own day, since only a recent chat has loose ends.
            machine.time = chat.started
            (file,) = folder.glob(f"projects/*/{chat.session}.jsonl")
            known = {each["id"] for each in machine.call("loose_ends")["loose_ends"]}
            machine.call("import", source="claude-code", path=str(file))
            offered = machine.call("loose_ends")["loose_ends"]
            ends += [(chat.session, each["text"]) for each in offered if each["id"] not in known]
        made = {m["session"]: m for m in machine.call("list_memories", limit=0)["memories"]}
    for name, field, target in (("Titles", "title", 0.9), ("Open items", "next_steps", 0.8)):
        outputs = [(session, memory[field]) for session, memory in made.items()]
        yield labels.share(f"{name} that a reader accepts", field, outputs, target)
    yield labels.share("Loose ends that are work put off", "loose_end", ends, 0.5)


def the_past(chats, commits, labels):
    """Each chat's first prompt is captured, with the commits of all earlier chats as done ideas."""
    told = []
    with _machine() as machine:
        for chat in chats:
            _embed(machine, machine.app.finder.searcher)
            if text := prose.headline("".join(chat.prompts[:1])):
                reply = machine.call("add", text=text)
                machine.call("rm", ids=[reply["ideas"][0]["id"]])
                lines = (re.sub(r" #\d+ \(.*?\)", "", line).strip() for line in reply["past"])
                told += [(chat.session, [text, line]) for line in lines]
            for subject in (
                each["subject"] for each in commits if each["chats"][0] == chat.session
            ):
                machine.call("update", id=machine.add(subject)["id"], status="done")
    yield labels.share("The past at a capture that is true", "past", told, 0.5)


def waiting_ideas(chats, commits, labels):
    """Every prompt is typed, with a backlog made of some of the commits' subjects."""
    shown = []
    with _machine() as machine:
        for commit in commits[::_ONE_IDEA_IN]:
            machine.call("update", id=machine.add(commit["subject"])["id"], status="do")
        _embed(machine, machine.app.finder.searcher)
        for chat in chats:
            machine.wait(days=8)  # An idea that was shown rests for a week.
            for prompt in chat.prompts:
                reply = machine.call(
                    "chat_prompted", prompt=prompt, caller={"session": chat.session}
                )
                if idea := re.search(r": #\d+ (.*) \(/ideas-go", reply["for_the_user"]):
                    shown.append((chat.session, [prompt[:600], idea[1]]))
    yield labels.share("Waiting ideas that bear on the prompt", "waiting", shown, 0.5)


def write_blanked(folder, target, commits):
    # A subject in the set may run on into its message, and a word or two is no quotation.
    subjects = {each["subject"].partition(" Entire-Checkpoint:")[0] for each in commits}
    quotable = sorted((each for each in subjects if len(each.split()) > 2), key=len, reverse=True)
    forms = [json.dumps(s, ensure_ascii=a)[1:-1] for s in quotable for a in (True, False)]
    for file in folder.glob("projects/*/*.jsonl"):
        text = file.read_text(encoding="utf-8")
        lowered = text.lower()
        for form in (each for each in dict.fromkeys(forms) if each.lower() in lowered):
            text = re.sub(re.escape(form), "…", text, flags=re.IGNORECASE)
        (copy := target / file.parent.name / file.name).parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text, encoding="utf-8")


@contextmanager
def _machine():
    with own_account() as sandbox, closing(Machine(sandbox.home, sandbox.project)) as machine:
        yield machine


def _embed(machine, searcher):
    indexing.embed_all(machine.app, [searcher], lambda *progress: None)


def _key(session, output):
    return f"{session[:8]}/{hashlib.sha256(json.dumps(output).encode()).hexdigest()[:8]}"
