"""A run's hyperparameters, as a row of TensorBoard's HParams tab."""

from collections.abc import Iterator, Mapping
from typing import Any

from stable_baselines3.common.logger import HParam, Logger, TensorBoardOutputFormat

_METRICS = ("validation/best_colors", "validation/colors", "rollout/colors", "train/loss")
"""The curves whose last values the tab shows beside the hyperparameters."""


def record_hyperparameters(logger: Logger, values: Mapping[str, Any]) -> None:
    """Have the next dump write ``values`` to TensorBoard, if the logger writes there."""
    if any(isinstance(output, TensorBoardOutputFormat) for output in logger.output_formats):
        row = HParam(dict(_flattened(values)), dict.fromkeys(_METRICS, 0.0))
        logger.record("hparams", row, exclude=("stdout", "log", "json", "csv"))


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, bool | float | str]]:
    """Name nested values as ``--set`` does. The tab takes only flags, numbers and text."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, bool | int | float | str):
            yield f"{prefix}{name}", value
        elif value is not None:
            yield f"{prefix}{name}", value.__name__ if isinstance(value, type) else str(value)
