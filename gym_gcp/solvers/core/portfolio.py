"""Several searches taking turns on one task, on all cores, until one of them settles it."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gym_gcp._numba.random import random_word
from gym_gcp._utils.arrays import Array
from gym_gcp.solvers.core.request import Request, solving_clock
from gym_gcp.solvers.core.task import SLICE, ImpossibleError, Search, Steps, Task

_FIRST_TURN_CHECKS = 200_000
_ALONE_SECONDS = 0.005
_WINNER_BONUS = 2
_LEAD_PER_EDGE = 1e-7  # seconds: several times what it takes each other member to set up


class Member(NamedTuple):
    """A search, its share of the time, and its usual checks per second.

    It has its first turn once the others have had ``delay`` seconds for each share of theirs.
    """

    search: Search
    share: float
    speed: float
    delay: float = 0.0


@dataclass
class _Runner:
    index: int
    member: Member
    task: Task
    steps: Steps
    due: float


class Portfolio:
    """A `Solver`. The member that solved the last task goes first in the next, with twice its share.

    Under a budget of checks it runs on one thread and counts turns in checks, which makes it reproducible.
    """

    def __init__(self, members: Sequence[Member], threads: int) -> None:
        self._members, self._threads, self._winner = members, threads, 0
        self._lock = threading.Lock()

    def __call__(self, task: Task, request: Request) -> Array | None:
        self._request, self._reproducible = request, math.isfinite(request.max_checks)
        self._settled = self._impossible = False
        self._found: Array | None = None
        self._waiting: list[_Runner] = []
        for index, member in enumerate(self._members):
            own = replace(task, random=np.array([random_word(task.random)], np.uint64), stopped=self._over)
            own.turn_checks = _FIRST_TURN_CHECKS // 2
            if index == self._winner:
                share = _WINNER_BONUS * member.share
                member = member._replace(share=share, delay=-_LEAD_PER_EDGE * task.graph.num_edges / share)
            self._waiting.append(_Runner(index, member, own, member.search(own), member.delay))
        tasks = [runner.task for runner in self._waiting]
        self._work(math.inf if self._reproducible or self._threads == 1 else solving_clock() + _ALONE_SECONDS)
        if not self._over() and self._waiting:
            with ThreadPoolExecutor(self._threads - 1) as pool:
                helpers = [pool.submit(self._work, math.inf) for _ in range(self._threads - 1)]
                self._work(math.inf)
            for helper in helpers:
                helper.result()
        if self._impossible:
            raise ImpossibleError
        task.lower_bound = max(own.lower_bound for own in tasks)
        return self._found

    def _over(self) -> bool:
        return self._settled or self._request.exhausted

    def _work(self, until: float) -> None:
        try:
            while not self._over() and solving_clock() < until:
                with self._lock:
                    if not self._waiting:
                        return
                    runner = self._waiting.pop(min(range(len(self._waiting)), key=lambda i: self._waiting[i].due))
                self._turn(runner)
        except BaseException:
            self._settled = True  # the other threads must not outlive an error or a second Ctrl-C
            raise

    def _turn(self, runner: _Runner) -> None:
        request, started = self._request, solving_clock()
        runner.task.remaining = request.max_checks - request.checks
        runner.task.turn_checks = min(2 * runner.task.turn_checks, SLICE)
        try:
            checks = next(runner.steps)
        except StopIteration as finish:
            if finish.value is not None:
                self._found, self._winner, self._settled = finish.value, runner.index, True
        except ImpossibleError:
            self._impossible = self._settled = True
        else:
            seconds = checks / runner.member.speed if self._reproducible else solving_clock() - started
            runner.due += seconds / runner.member.share
            with self._lock:
                request.spend(checks)
                self._waiting.append(runner)
