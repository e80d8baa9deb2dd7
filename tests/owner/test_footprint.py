"""What the owner leaves unloaded. The benchmark `idle` has its memory."""

import sys

_SCRIPT = """
import sys
from concurrent.futures import ThreadPoolExecutor
from ideamine.base.caller import Caller
from ideamine.base.home import Home
from ideamine.client import in_owner
from ideamine.client.calls import ROUTES
from ideamine.owner import Owner

def loaded(*names):
    print(*(ROUTES[name].module in sys.modules for name in names))

with Owner(Home.locate(), "serve") as owner:
    loaded("add", "update", "chat_prompted", "chat_started", "log_prompt", "recall")
    seldom = ("list_runs", "list_memories", "doctor")
    loaded(*seldom)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: in_owner.call(owner.app, name, {}, Caller()), seldom))
    loaded(*seldom)
"""


def test_a_hook_waits_for_no_module_and_the_rest_load_at_their_first_call(sandbox):
    result = sandbox.execute([sys.executable, "-c", _SCRIPT])
    assert result.stderr == ""
    hooks, before, after = (set(line.split()) for line in result.stdout.splitlines())
    assert (hooks, before, after) == ({"True"}, {"False"}, {"True"})
