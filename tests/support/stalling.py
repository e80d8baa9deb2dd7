"""An import that is large enough to be embedded as a job, which the test can hold halfway."""

import random
import threading

from tests.support.archives import sentence
from tests.support.transcripts import write_transcript


class StallingModel:
    """Embeds a query at once, and batches only as far as the test lets it."""

    def __init__(self, sandbox, embedding_server):
        self._sandbox = sandbox
        self._batches = threading.Semaphore(0)
        embedding_server.tamper = self._stall
        sandbox.run("config", "embed_url", embedding_server.url)
        sandbox.run("config", "embed_model", "all-minilm")

    def import_chats(self):
        """One is about a ferry. Returns the reply, and lets two batches through."""
        sandbox, chance = self._sandbox, random.Random(1)
        write_transcript(sandbox, "ferry", "Why is the Zanzibar ferry timetable empty?", "UTC.")
        for chat in range(30):
            write_transcript(sandbox, f"chat {chat}", *(sentence(chance) for _ in range(20)))
        reply = sandbox.run("import", "claude-code").stdout
        self._batches.release(2)
        return reply

    def go_on(self):
        self._batches.release(1000)

    close = go_on

    def _stall(self, rows):
        if len(rows) > 1:
            self._batches.acquire()
        return rows
