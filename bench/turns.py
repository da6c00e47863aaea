"""Measures small differences in cost on a noisy host.

A host's speed drifts by more than a recorder costs, from second to second and from CPU to CPU. So every way's processes
are started first, and then take short turns, all on the same CPU in each round.

A program prints `ready: PID`, and then a line of `figures:` for each line that it reads. It leaves when its input ends.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO, NoReturn

from harness import Command

ROUNDS = 16


@dataclass(frozen=True)
class Way:
    command: Command
    proof: str = ""  # must appear in the output, to show that a recorder really recorded


class Player:
    """One process of a way."""

    def __init__(self, way: Way, log: IO[str]) -> None:
        self.way, self.log = way, log
        self.process = subprocess.Popen(
            way.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True, bufsize=1
        )
        assert self.process.stdin is not None and self.process.stdout is not None
        self.input, self.output = self.process.stdin, self.process.stdout
        self.pid = 0
        self.figures: list[float] = []
        self.last_words = ""  # what it printed after its last turn

    def fail(self, wanted: str) -> NoReturn:
        self.log.seek(0)
        sys.exit(f"{' '.join(self.way.command)} did not print {wanted!r}:\n{self.log.read()[-2000:]}")

    def read(self, label: str) -> str:
        return next((line for line in self.output if label in line), None) or self.fail(label)

    def await_ready(self) -> None:
        self.pid = int(self.read("ready:").split()[-1])

    def take_turn(self, cpu: int) -> None:
        os.sched_setaffinity(self.pid, {cpu})  # of the main thread alone
        self.input.write("\n")
        self.figures.append(float(self.read("figures:").split()[-1]))

    def mean(self) -> float:
        """Not the median, so that rare slow steps are paid for."""
        return statistics.fmean(self.figures)

    def check_proof(self) -> None:
        self.last_words = self.output.read()
        self.process.wait()
        self.log.seek(0)
        if self.way.proof not in self.last_words + self.log.read():
            self.fail(self.way.proof)


def play(ways: dict[str, Way], copies: int) -> dict[str, list[Player]]:
    """For each way, its processes, which have ended."""
    cpus, shuffle = sorted(os.sched_getaffinity(0)), random.Random(0).shuffle
    with ExitStack() as stack:
        teams: dict[str, list[Player]] = {name: [] for name in ways}
        for name in list(ways) * copies:
            teams[name].append(Player(ways[name], stack.enter_context(tempfile.TemporaryFile("w+"))))
        players = [player for team in teams.values() for player in team]
        for player in players:
            player.await_ready()
        for number in range(ROUNDS):
            shuffle(players)
            for player in players:
                player.take_turn(cpus[number % len(cpus)])
        for player in players:
            os.sched_setaffinity(player.pid, cpus)
            player.input.close()
        for player in players:
            player.check_proof()
    return teams


def added_costs(ways: dict[str, Way], copies: int) -> dict[str, float]:
    """Each way's cost less the first's."""
    means = {name: [player.mean() for player in team] for name, team in play(ways, copies).items()}
    plain = statistics.median(next(iter(means.values())))
    added = {name: statistics.median(values) - plain for name, values in means.items()}
    print(f"{'':34}{'median ns':>10}{'added':>9}  range")
    for name, values in means.items():
        print(f"{name:34}{plain + added[name]:10.1f}{added[name]:9.1f}  {min(values):.1f} to {max(values):.1f}")
    return added
