"""``gym-gcp tune``: training a trained model further, for a given time."""

import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback

from gym_gcp._utils.atomic import set_aside
from gym_gcp._utils.checks import check_integer, check_number
from gym_gcp._utils.interrupts import Interrupted
from gym_gcp._utils.progress import progress_bar
from gym_gcp.agents import model_files
from gym_gcp.agents.compact.evolution import Evolution, playable_components
from gym_gcp.agents.compact.ways import Way
from gym_gcp.agents.lomac.algorithm import LOMAC
from gym_gcp.agents.lomac.settings import FINE_TUNING
from gym_gcp.agents.networks.q_network import QNetwork
from gym_gcp.agents.torch_runtime import evaluating, one_thread
from gym_gcp.agents.tuning.keeper import Keeper
from gym_gcp.agents.tuning.splitting import small_enough, split_graphs
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.seen import add_seen, seen_notes
from gym_gcp.wrappers.sb3 import make_sb3_vec

_EDGES = {Way.PSEUDONODES: 20_000, Way.VERTICES: 100_000, Way.BELIEFS: 200_000}  # beyond which it trains on pieces
_HOPELESS = 0.03  # a way that needs this share more colors than another is not trained
_CHECKS, _TRAINING_PER_CHECK = 20, 8
_ENVS, _EVOLUTION_PACE = 16, 0.7
_LOG = logging.getLogger("gym_gcp")


class Tuned(NamedTuple):
    """What `tune` achieved. The validation graphs chose the weights, so ``after`` is somewhat hopeful.

    Attributes:
        before: The mean colors of the model at the start, on the validation graphs.
        after: The same for the model in the file.
        training_graphs: The number of graphs that were trained on.
        validation_graphs: The number of graphs that chose the weights.
    """

    before: float
    after: float
    training_graphs: int
    validation_graphs: int


def tune(
    graphs: Any,
    out: str | os.PathLike[str],
    *,
    model: str | os.PathLike[str] | None = None,
    time_limit: float = 600,
    split: Mapping[str, Any] | None = None,
    reading: Mapping[str, Any] | None = None,
    seed: int = 0,
    encoder_class: type | str | None = None,
    device: torch.device | str = "auto",
) -> Tuned:
    """Fine-tune the shipped policy, or a model of your own, and keep the weights that do best on held-back graphs.

    Args:
        graphs: A `GraphSet`, a folder, a glob pattern, a file, a spec, or a list of these and of graphs. Each set,
            folder and pattern is split on its own, and the other graphs as one set. The test part is never played.
        out: A ``.safetensors`` file, which always holds the best weights so far. An earlier one is set aside.
        model: The file of the model to start from. By default it is the shipped policy.
        time_limit: The seconds of training. Reading the graphs, and playing the validation graphs first, come on top.
        split: Arguments of `GraphSet.split`, such as ``{"validation": 0.2, "test": 0}``.
        reading: Options of `read_graph` for every file, such as ``{"header": True}``.
        seed: The seed of the training. How far the training gets depends on the clock.
        encoder_class: If ``model`` has an encoder of your own, that class or its ``module:Class`` name.
        device: Where the Q-network trains.

    Returns:
        The mean colors on the validation graphs, before and after.

    Raises:
        ValueError: If an argument is invalid, or if there are too few graphs to split.
        Interrupted: After Ctrl-C. Its ``result`` is what would have been returned, and ``out`` holds the best so far.

    Example:
        >>> import gym_gcp
        >>> from gym_gcp.agents import tune
        >>> result = tune(gym_gcp.generate("er:n=40,p=0.3", 8), "tuned.safetensors", time_limit=0.5)
        >>> result.after <= result.before, result.validation_graphs
        (True, 1)
    """
    out, generator = Path(out), np.random.default_rng(check_integer("seed", seed, 0, 2**32 - 1))
    if out.suffix != ".safetensors":
        raise ValueError(f"fine-tuning writes weights, so its output must be a .safetensors file, not {out}")
    seconds = check_number("time_limit", time_limit, 0, 1e7)
    training, held = split_graphs(graphs, split or {}, generator, reading)
    own: dict[str, Any] = {"encoder_class": encoder_class, "seed": seed, **FINE_TUNING}
    agent = LOMAC.load(model_files.PRETRAINED if model is None else model, None, device, **own)
    add_seen(agent.notes, training, held, split or {})
    if previous := set_aside(out):
        _LOG.warning("kept the previous model as %s", previous)
    with one_thread():
        keeper = Keeper(agent.policy.q_net, held, out, seen_notes(agent.notes))
        try:
            _train(agent, keeper, training, seconds, generator)
        except KeyboardInterrupt:
            raise Interrupted(_result(keeper, training)) from None
    return _result(keeper, training)


def _result(keeper: Keeper, training: Sequence[Graph]) -> Tuned:
    before, after = (float(np.ceil(counts).mean()) for counts in (keeper.first, keeper.kept))
    return Tuned(before, after, len(training), len(keeper.kept))


def _train(agent: LOMAC, keeper: Keeper, graphs: list[Graph], seconds: float, generator: np.random.Generator) -> None:
    """Share the time between the ways to play that could win."""
    totals = {way: np.log(counts).mean() for way, counts in keeper.counts.items()}
    ways = [way for way in sorted(totals, reverse=True) if totals[way] <= min(totals.values()) + _HOPELESS]
    for way in ways:
        pieces = small_enough(graphs, _EDGES[way], generator)
        with progress_bar(way.key, round(seconds / len(ways)), "s") as bar:
            stage = _Stage(agent.policy.q_net, keeper, way, seconds / len(ways), bar)
            if way is not Way.PSEUDONODES:
                _evolve(agent.policy.q_net, way, pieces, stage, generator)
            else:
                agent.set_env(make_sb3_vec(num_envs=_ENVS, graphs=pieces))
                agent.env.seed(agent.seed)  # type: ignore[union-attr]
                agent.learn(1 << 60, _While(stage.goes_on))


class _Stage:
    """The time for one way to play, in which the weights are put to the keeper now and then, and at the end."""

    def __init__(self, network: QNetwork, keeper: Keeper, way: Way, seconds: float, bar: Any) -> None:
        self._network, self._keeper, self._way, self._seconds, self._bar = network, keeper, way, seconds, bar
        self._started = self._checked = time.monotonic()
        self._interval = max(seconds / _CHECKS, _TRAINING_PER_CHECK * keeper.seconds.get(way, keeper.seconds[None]))

    @property
    def progress(self) -> float:
        return min((time.monotonic() - self._started) / max(self._seconds, 1e-9), 1)

    def goes_on(self) -> bool:
        progress = self.progress
        self._bar.update(round(progress * self._seconds) - self._bar.n)
        if progress == 1 or time.monotonic() - self._checked >= self._interval:
            with evaluating(self._network):
                self._keeper.consider(self._network, self._way)
            self._checked = time.monotonic()
        return progress < 1


def _evolve(
    network: QNetwork, way: Way, graphs: Sequence[Graph], stage: _Stage, generator: np.random.Generator
) -> None:
    components = playable_components(way, graphs)
    if components and (compact := network.compact):
        evolution = Evolution(way, components, compact.weights(way), generator)
        while stage.goes_on():
            evolution.advance(_EVOLUTION_PACE * (1.1 - stage.progress))
            compact.set_weights(way, evolution.average)


class _While(BaseCallback):
    def __init__(self, goes_on: Callable[[], bool]) -> None:
        super().__init__()
        self._goes_on = goes_on

    def _on_step(self) -> bool:
        return self._goes_on()
