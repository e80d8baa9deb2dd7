"""On PYTHONPATH, this forks the helpers that ideamine and its plugin start by `python -m ideamine`.

The other commands start for real: they need their terminal, or are known by their pid.
"""

import os
import sys

_HELPERS = {"hook", "mcp", "index", "import", "publish", "sync"}

match sys.orig_argv[1:]:
    case ["-P", "-m", "ideamine", "--home", _, name, *_] | ["-P", "-m", "ideamine", name, *_] if (
        name in _HELPERS
    ):
        from relay import relay

        relay(os.environ["FORK_SERVER"], sys.orig_argv[4:])
