"""What a training run writes to its logger, and when."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from stable_baselines3.common.logger import Logger

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_integer
from gym_gcp.agents.lomac.hyperparameters import record_hyperparameters

if TYPE_CHECKING:
    from gym_gcp.agents.lomac.algorithm import LOMAC

_RECORDS, _FEWEST_STEPS_BETWEEN_RECORDS, _MOST_STEPS_BETWEEN_RECORDS = 50, 16, 4000


class LogSchedule:
    """When a `learn` call of ``total_timesteps`` writes its records.

    Attributes:
        episodes: The episodes between two records, if those decide. Stable-Baselines3 then keeps the count.
    """

    def __init__(self, log_interval: int | Literal["auto"] | None = None, total_timesteps: int = 0) -> None:
        self.episodes = None if log_interval in ("auto", None) else check_integer("log_interval", log_interval, 1)
        steps = min(max(total_timesteps // _RECORDS, _FEWEST_STEPS_BETWEEN_RECORDS), _MOST_STEPS_BETWEEN_RECORDS)
        self._steps = steps if log_interval == "auto" else None

    def is_due(self, model: LOMAC) -> bool:
        """Whether the step just played calls for a record. The end of the run has one of its own."""
        played = model.num_timesteps
        return self._steps is not None and played % self._steps < model.n_envs and played < model._total_timesteps


def record_start(model: LOMAC) -> None:
    run: dict[str, Any] = {"seed": model.seed, "envs": model.n_envs, "steps": model._total_timesteps}
    if isinstance(recipe := model.notes.get("recipe"), dict) and isinstance(recipe.get("graphs"), list | dict):
        run["graphs"] = " ".join(map(str, recipe["graphs"]))
    record_hyperparameters(model.logger, asdict(model.settings) | run | {"policy_kwargs": model.policy_kwargs})


def record_update(logger: Logger, squared_errors: Array, weights: Array, rate: float, updates: int) -> None:
    logger.record_mean("train/loss", float((squared_errors * weights).mean()))
    logger.record_mean("train/td_error", float(np.sqrt(squared_errors).mean()))
    logger.record("train/learning_rate", rate)
    logger.record("train/n_updates", updates, exclude="tensorboard")


def record_episodes(model: LOMAC) -> None:
    for name, value in model.recent_episodes().items():
        model.logger.record(f"rollout/{name}", value)
    model.logger.record("rollout/exploration_rate", model.exploration_rate)
