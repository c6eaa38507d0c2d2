"""The one signature behind every coloring method: ``method(graph, request)``."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_flag, check_integer
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.core.clock import off_the_clock as off_the_clock
from gym_gcp.solvers.core.clock import solving_clock as solving_clock

DEFAULT_TIME_LIMIT = 10.0
MAX_SAMPLES = 1 << 16


def cached_model[Model](load: Callable[[Path], Model], path: Path) -> Model:
    """Return ``load(path)``, off the clock. The file is read again only once it has changed."""
    with off_the_clock():
        model: Model = _loaded(load, path.resolve(), path.stat().st_mtime_ns)
    return model


@lru_cache(maxsize=16)
def _loaded(load: Callable[[Path], Any], path: Path, modified: int) -> Any:
    return load(path)


@dataclass
class Request:
    """What the caller asks of a method. `color` makes one, and calls ``method(graph, request)``.

    A one-pass method may ignore the budget. A search calls `spend` and `improved` as it goes, and returns once it
    is `exhausted`.

    Attributes:
        seed: The seed of every random choice, or ``None`` for a different result each time.
        time_limit: The seconds allowed since ``started``.
        max_checks: The constraint checks allowed.
        target: A search stops once it has this few colors. It is 0 if there is no target.
        samples: How many passes a learned method makes.
        model: The file of a trained model, or ``None`` for the shipped one; or a language model's name.
        stop: An event that Ctrl-C sets.
        progress: The function that `spend` calls with this request.
        checks: The constraint checks spent so far.
        best: The fewest colors that a search has reported, with the seconds and checks at that moment.
        started: When the method began, on a clock that stands still during imports and compilation.
        reductions: Whether a learned method gets the graph reduced first, or plays all of it.
        encoder_class: The class of the encoder in ``model``, or its ``module:Class`` name, if it is not ours.
        device: The name of the torch device on which a learned method runs its network, or ``"auto"``.
        start: A proper coloring that a built-in search begins with, in place of DSATUR's, or ``None``.
        history: The seconds and the number of colors at each call of `improved`.

    Raises:
        ValueError: If ``seed``, ``samples``, ``reductions`` or ``encoder_class`` is invalid.

    Example:
        >>> from gym_gcp import Request
        >>> request = Request(max_checks=100)
        >>> request.spend(100)
        >>> request.exhausted
        True
    """

    seed: int | None = 0
    time_limit: float = DEFAULT_TIME_LIMIT
    max_checks: float = math.inf
    target: int = 0
    samples: int = 1
    model: Any = None
    stop: threading.Event = field(default_factory=threading.Event)
    progress: Callable[[Request], None] | None = None
    checks: int = 0
    best: tuple[int, float, int] | None = None
    started: float = field(default_factory=solving_clock)
    reductions: bool = True
    encoder_class: type | str | None = None
    device: str = "cpu"
    start: Array | None = None
    history: tuple[tuple[float, int], ...] = ()

    def __post_init__(self) -> None:
        self.seed = None if self.seed is None else check_integer("seed", self.seed, 0)
        self.samples = check_integer("samples", self.samples, 1, MAX_SAMPLES)
        check_flag("reductions", self.reductions)
        if self.encoder_class is not None and not isinstance(self.encoder_class, type | str):
            raise ValueError(f"encoder_class must be a class or a module:Class string, not {self.encoder_class!r}")

    def _started_now(self, stop: threading.Event) -> Request:
        """Return a copy for one run. It skips the checks, which take as long as DSATUR does on a small graph."""
        copy = object.__new__(Request)
        vars(copy).update(vars(self), stop=stop, started=solving_clock())
        return copy

    @property
    def seconds(self) -> float:
        """The seconds that the method has used."""
        return solving_clock() - self.started

    @property
    def exhausted(self) -> bool:
        """Whether a search must return now."""
        return self.checks >= self.max_checks or self.seconds >= self.time_limit or self.stop.is_set()

    def spend(self, checks: int) -> None:
        """Count more constraint checks, and report progress.

        Args:
            checks: The checks spent since the last call.
        """
        self.checks += checks
        if self.progress:
            self.progress(self)

    def improved(self, num_colors: int) -> None:
        """Record that the search has found a better coloring, and what it had spent by then.

        Args:
            num_colors: The number of colors in that coloring. The same number as before changes nothing.
        """
        if self.best is None or num_colors != self.best[0]:
            self.best = num_colors, self.seconds, self.checks
            self.history += ((self.best[1], num_colors),)


@contextmanager
def share_of_budget(request: Request, share: float) -> Iterator[None]:
    """Let a block spend only this share of what is left of the request's time and checks."""
    limits, seconds = (request.time_limit, request.max_checks), request.seconds
    request.time_limit = min(request.time_limit, seconds + share * (request.time_limit - seconds))
    request.max_checks = min(request.max_checks, request.checks + share * (request.max_checks - request.checks))
    try:
        yield
    finally:
        request.time_limit, request.max_checks = limits


class Outcome(NamedTuple):
    """What a method returns if it has more to report than the colors.

    Attributes:
        colors: A non-negative integer for each vertex. They need not be consecutive.
        lower_bound: A number of colors that the method proved necessary, or 0. It is trusted, not checked.
        network_choices: How many vertices a learned policy chose, as opposed to those that were forced or put off.
        facts: Other numbers by name, which `Coloring` and benchmarks keep. A policy reports the terms that it got
            as ``reductions``, which is 0 or 1, and ``samples``.

    Example:
        >>> import networkx as nx
        >>> import numpy as np
        >>> import gym_gcp
        >>> def all_different(graph, request):
        ...     return gym_gcp.Outcome(np.arange(graph.num_vertices), facts={"passes": 1})
        >>> gym_gcp.color(nx.complete_graph(3), all_different).facts
        {'passes': 1}
    """

    colors: Array
    lower_bound: int = 0
    network_choices: int | None = None
    facts: Mapping[str, float] = MappingProxyType({})


type Method = Callable[[Graph, Request], Outcome | Array]


def as_outcome(answer: Outcome | Array) -> Outcome:
    """Return a method's answer as an `Outcome`, also if it is only the colors."""
    return answer if isinstance(answer, Outcome) else Outcome(answer)
