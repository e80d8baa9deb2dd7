"""The `ideamine` command."""

import atexit
import gc
import sys

from ideamine.base import on_demand


def main() -> None:
    """Runs the hook or a command. Each is imported only once chosen, to start sooner."""
    if sys.platform == "win32" and (bundle := getattr(sys, "_MEIPASS", None)):
        from ideamine.base.frozen import hide_bundle

        hide_bundle(bundle)
    # At the default, a tenth of a command's time goes to looking for garbage among its imports.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # Skips the last collection, which would only delay the exit.
    on_demand.load_modules_of("ideamine.base")
    if sys.argv[1:2] == ["hook"]:
        # Not through the argument parser: it exits with 2 on a mistake, which blocks the prompt.
        from ideamine.cli.hook import run_hook

        run_hook(sys.argv[2:])
    else:
        from ideamine.cli.main import run

        run()


if __name__ == "__main__":
    main()
