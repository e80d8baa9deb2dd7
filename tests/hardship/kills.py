"""Interrupts a kind of work again and again, by kills or by power cuts."""

import random
import signal
import subprocess
import time
from contextlib import suppress

import psutil

from tests.hardship import build_work, work
from tests.hardship.disk import LOSSES
from tests.hardship.power import end_at_once
from tests.hardship.rounds import rounds_of
from tests.support.sandbox import wait_until

KINDS = {kind.__name__: kind for kind in (*work.KINDS, *build_work.KINDS)}


def kill_repeatedly(folder, forks, kind, kills, seed=0):
    """Kills at random moments. Gives how many rounds it took, since a command may end first."""
    chance, seconds = random.Random(f"{kind.__name__} {seed}"), {}
    number = 0
    with rounds_of(folder, forks, kind) as rounds:
        while kills:
            round, number = next(rounds), number + 1
            process, start = round.start(), time.monotonic()
            # The first of its sort is only timed. Most of the writing comes last.
            usual = seconds.get(round.sort)
            try:
                process.wait(usual and usual * chance.triangular(0, 1, 1))
                seconds[round.sort] = time.monotonic() - start
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGSTOP)
                _kill(round.sandbox, forks, with_programs=kills % 2)
                # Or on a machine that slows down, no kill would reach the writing.
                seconds[round.sort] *= 1.03
            assert process.wait() in (0, -signal.SIGKILL), round.said()
            kills -= process.returncode != 0
            round.check(f"round {number}")
    return number


def cut_repeatedly(folder, power, kind, cuts, seed=0):
    """Cuts the power before a random step, or as the command ends. Gives how many came before."""
    chance, steps, early = random.Random(f"{kind.__name__} {seed}"), {}, 0
    with rounds_of(folder, power.forks, kind, power.variables) as rounds:
        for number, round in zip(range(cuts), rounds, strict=False):
            # The first of its sort is counted, and then loses all that it can.
            loss, fatal = LOSSES[0], None
            if usual := steps.get(round.sort):
                loss = chance.choice((*LOSSES, "some"))
                fatal = chance.randint(1, usual + usual // 4 + 1)
            power.watch(round.sandbox, loss, random.Random(chance.random()), fatal)
            process = round.start()
            wait_until(lambda p=process: power.is_off or p.poll() is not None, "the cut", 120)
            if is_early := power.is_off:
                early += 1
            else:
                assert process.returncode == 0, round.said()
                steps[round.sort] = power.steps
            power.cut()
            process.wait()
            moment = f"before step {fatal} of about {usual}" if is_early else "at the end"
            round.check(f"round {number}, which lost {loss} {moment}")
    return early


def _kill(sandbox, forks, *, with_programs):
    """Kills ideamine's own processes, and perhaps the programs that they run, such as git."""

    def victims():
        found = []
        for process in (*sandbox.processes(), *forks.forks()):
            with suppress(psutil.Error):
                if with_programs or process.exe() == psutil.Process().exe():
                    found.append(process)
        return found

    end_at_once(victims)
