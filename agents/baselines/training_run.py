"""A baseline's training run: all that it needs to go on, and the weights file that keeps it."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.utils import update_learning_rate
from torch import Tensor, nn

from gym_gcp._numba.random import random_state
from gym_gcp.agents import model_files
from gym_gcp.agents.baselines.base import OPTIMIZER, Baseline
from gym_gcp.agents.lomac.schedule import WarmupDecay
from gym_gcp.agents.validation.held_out import hold_out
from gym_gcp.envs.source import GraphSource
from gym_gcp.graphs.seen import inherit_seen

MAX_GRADIENT_NORM = 1.0
_LOG = logging.getLogger("gym_gcp")


@dataclass
class Recipe:
    """What a run trains on, and how far it has come: it has made ``updates`` of its ``budget``."""

    graphs: Sequence[str]
    seed: int
    budget: int
    updates: int = 0
    cpu_seconds: float = 0
    split: dict[str, Any] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)

    def source(self) -> GraphSource:
        """Return the graphs to train on, without those that are held back."""
        return GraphSource(hold_out(self.graphs, self.split, self.reading).train, None, None, False)


class TrainingRun:
    """A network on its device, with its optimizer, recipe, random streams and record of the graphs it has seen."""

    def __init__(self, network: Baseline, recipe: Recipe) -> None:
        self.network, self.recipe, self.notes = network, recipe, dict[str, Any]()
        self.optimizer = torch.optim.Adam(network.parameters(), fused=True)
        seed = recipe.seed + (recipe.updates << 32)  # a file without streams must not repeat its first graphs
        self._generator, self._graph_stream = np.random.default_rng(seed), random_state(seed)

    def updates(self) -> Iterator[None]:
        """Make the remaining updates, and yield after each. The learning rate has Eq. 26's shape over the budget."""
        recipe, peak = self.recipe, self.network.learning_rate
        rate = WarmupDecay(peak, peak / 20, recipe.budget // 20 + 1, recipe.budget + 2)
        source, remaining = recipe.source(), range(recipe.updates, recipe.budget)
        losses = self.network.training_losses(
            lambda: source.draw(self._generator, self._graph_stream), remaining, self._generator
        )
        started = time.process_time() - recipe.cpu_seconds
        for update, loss in zip(remaining, losses, strict=False):
            update_learning_rate(self.optimizer, rate(update + 1))
            self.optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM, error_if_nonfinite=True)
            self.optimizer.step()
            recipe.updates, recipe.cpu_seconds = update + 1, round(time.process_time() - started, 1)
            yield

    def save(self, path: Path) -> None:
        network = self.network
        moments = {
            f"{OPTIMIZER}{name}.{key}": value
            for name, parameter in network.named_parameters()
            for key, value in self.optimizer.state.get(parameter, {}).items()
        }
        model_files.write_weights(
            path,
            _Tensors(network.state_dict() | moments),
            baseline=network.name,
            design=network.design,
            recipe=asdict(self.recipe),
            streams={"generator": self._generator.bit_generator.state, "graphs": self._graph_stream.tolist()},
            notes=self.notes,
        )

    @classmethod
    def load(cls, kind: type[Baseline], path: Path, device: torch.device) -> Self:
        network = kind.load(path).to(device)
        with model_files.opened(path) as (header, groups):
            run = cls(network, Recipe(**{"budget": header["recipe"]["updates"], **header["recipe"]}))
            inherit_seen(run.notes, header.get("notes", {}))
            if "streams" in header:
                run._generator.bit_generator.state = header["streams"]["generator"]
                run._graph_stream[:] = header["streams"]["graphs"]
                run._load_moments(model_files.to_tensors(groups["network"]))
            else:
                _LOG.warning("%s holds only weights, so the optimizer starts afresh", path)
        return run

    def _load_moments(self, tensors: dict[str, Tensor]) -> None:
        saved = self.optimizer.state_dict()
        for index, (name, parameter) in enumerate(self.network.named_parameters()):
            if f"{OPTIMIZER}{name}.step" in tensors:
                shapes = {"step": (), "exp_avg": parameter.shape, "exp_avg_sq": parameter.shape}
                # Reshaping refuses a wrong size, which the fused kernels would not notice.
                saved["state"][index] = {
                    key: tensors[f"{OPTIMIZER}{name}.{key}"].reshape(shape) for key, shape in shapes.items()
                }
        self.optimizer.load_state_dict(saved)


class _Tensors(nn.Module):
    """Named tensors, in the form that `write_weights` takes."""

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        self._tensors = tensors

    def state_dict(self, *_: Any, **__: Any) -> Any:
        return self._tensors
