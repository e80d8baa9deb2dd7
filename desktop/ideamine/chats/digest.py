"""Reads a chat once, with no model, for all that is kept of it, and masks that."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import IO, Literal

from ideamine.base.limits import PROMPT_CHARACTERS
from ideamine.base.secrets import is_masked, masked, masked_answer
from ideamine.base.text import clip, cut, storable
from ideamine.chats import prose, titles
from ideamine.chats.chat import Chat, Edited, Event, Listed, Ran, Recapped, Said, Sign
from ideamine.chats.episodes import Episodes
from ideamine.chats.shipping import Shipping
from ideamine.chats.story import Story

_FEWEST_CHARACTERS = 40
_LONGEST_LINE, _LONGEST_PATH = 300, 4_096
_A_PLAN_FILE = re.compile(r"\.claude[/\\]plans[/\\]")
_ENTERS = re.compile(r"""(?:cd|git -C) (?:["']([^"']{1,500})["']|([^\s;&]{1,500}))""")


class Digest:
    """However long the chat is, it holds little. The turns go to `spool`."""

    def __init__(self, chat: Chat, spool: IO[str]) -> None:
        self.chat, self._spool = chat, spool
        self.turn_count = self._prompt_count = self._characters = 0
        self.redacted = self._has_asked = False
        self._last_said = ""
        self.folders_entered: dict[str, None] = {}
        self._hash = hashlib.sha256()
        self.story, self.episodes, self.shipping = Story(), Episodes(self._clean), Shipping()
        self.edited = Counter[str]()
        # Each change to the list of tasks repeats all of them.
        self._task_line = cache(self.line)
        for event in chat.events:
            self._take(event)
        self.episodes.end()
        self.story.end()

    @property
    def why_skipped(self) -> Literal["automated", "trivial"] | None:
        has_fixed = self.episodes.has_fixed
        is_one_shot = self.chat.is_headless and self._prompt_count <= 1 and not has_fixed
        if self.chat.is_automated or is_one_shot:
            return "automated"
        says_little = not self._has_asked or self._characters < _FEWEST_CHARACTERS
        return "trivial" if says_little and not (has_fixed or self.edited) else None

    @property
    def fingerprint(self) -> str:
        rest = [self.title, self.chat.branch, self.pull_request, self.commits, list(self.edited)]
        rest += [self.story.next_steps(), [moment.text for moment in self.episodes.moments]]
        return hashlib.sha256(self._hash.digest() + json.dumps(rest).encode()).hexdigest()[:24]

    @property
    def title(self) -> str:
        if own := self.line(self.chat.title or ""):
            return clip(own, 80)
        clues = titles.Clues(
            self.story.requests,
            self.story.first_plan,
            self.story.first_answer,
            self.story.headings,
            self.story.first_work,
            self.line(self.shipping.request_title),
            [self.line(e.subject) for e in sorted(self.shipping.commits, key=lambda e: -e.size)],
            list(self.episodes.tasks),
            self.line(self.chat.branch or ""),
            [self.line(p) for p, _ in self.edited.most_common(9) if not _A_PLAN_FILE.search(p)],
        )
        return titles.title(clues) or "A chat"

    @property
    def gist(self) -> str:
        return self.episodes.as_it_stands(self.story.main_answer, self.story.gist)

    @property
    def summary(self) -> str:
        return self.story.summary(self.gist)

    @property
    def commits(self) -> list[tuple[str, str]]:
        return [(each.hash, self.line(each.subject)) for each in self.shipping.commits]

    @property
    def pull_request(self) -> str | None:
        return self.line(self.chat.pull_request or self.shipping.pull_request or "") or None

    def turns(self) -> Iterator[Said]:
        self._spool.seek(0)
        return (Said(*json.loads(line)) for line in self._spool)

    def line(self, text: str) -> str:
        return clip(self._clean(text, _LONGEST_LINE), _LONGEST_LINE)

    def _take(self, event: Event) -> None:
        match event:
            case Said():
                self._hear(event)
            case Ran():
                if entered := _ENTERS.match(event.command):
                    self.folders_entered[storable(entered[1] or entered[2])] = None
                self.episodes.see_run(event)
                for message in self.shipping.see(event):
                    self.episodes.see_commit(message, event.at)
            case Edited(path) if len(path) > _LONGEST_PATH:
                pass  # No file is called that, and each of its folders would be looked up.
            case Edited(path, is_delegated=True):
                self.edited[storable(path)] += 1
            case Edited(path):
                self.edited[path := storable(path)] += 1
                self.episodes.see_edit(path.removeprefix(os.path.join(self.chat.folder or "", "")))
                self.story.see_edit(path)
            case Listed(unfinished):
                self.story.see_tasks(tasks := tuple(map(self._task_line, unfinished)))
                self.episodes.see_tasks(tasks)
            case Recapped(text):
                self.story.see_recap(self._clean(text, PROMPT_CHARACTERS))
            case Sign("tool called"):
                self.story.see_tool_call()
            case Sign("turned down"):
                self.episodes.see_refusal()
            case Sign("plan accepted"):
                self.episodes.see_plan_accepted()

    def _hear(self, said: Said) -> None:
        text = masked_answer(self._last_said, prose.without_pointer(said.text))
        if not (text := self._clean(text, PROMPT_CHARACTERS)):
            return
        self._last_said = text
        self._spool.write(json.dumps([said.role, text, said.at, said.way]) + "\n")
        self._hash.update(text.encode())
        self.turn_count += 1
        self._characters += len(text)
        if said.at:
            self.chat.started = min(self.chat.started or said.at, said.at)
            self.chat.ended = max(self.chat.ended or said.at, said.at)
        if said.role == "user":
            self._prompt_count += 1
            says_enough = len(text.split(maxsplit=3)) >= 3 or len(text.encode()) >= 20
            self._has_asked |= says_enough or said.way == "command"
        self.episodes.hear(said := replace(said, text=text))
        self.story.hear(said)

    def _clean(self, text: str, length: int) -> str:
        """Masked a little beyond the cut, or half a key would stay."""
        clean = cut(masked(storable(text[: length + 10_000]).replace("\0", "").strip()), length)
        self.redacted = self.redacted or is_masked(clean)
        return clean
