"""What a benchmark is asked to do."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from gym_gcp._utils.checks import check_choice, check_flag, check_integer, check_number
from gym_gcp.graphs.io.reader import READER_OPTIONS, given_reading
from gym_gcp.graphs.splitting import PARTS
from gym_gcp.problems.files import PROBLEMS
from gym_gcp.solvers.core.request import MAX_SAMPLES

if TYPE_CHECKING:
    import torch

type ModelFile = str | os.PathLike[str]

_HOW_TO_RUN = ("out", "own_folder", "restart", "workers", "ray")
_HOW_TO_REPORT = ("reference", "pool")
_RECORDED_BY_ROW = ("methods", "model", "encoder_class")
_APPLIES_WITH = {
    **dict.fromkeys(("validation", "test", "split_seed"), ("split", "train")),
    **dict.fromkeys(("commutation", "distance"), ("problem",)),
}


@dataclass(frozen=True)
class Options:
    """The options of `benchmark` and of ``gym-gcp bench``. ``None`` keeps each suite's own choice.

    Args:
        methods: The methods to compare, as a list or as a mapping from the name of each row. A method is a name, a
            ``module:function`` string, a function, a LOMAC or Stable-Baselines3 model, or a LOMAC model's file.
            Several under one name are training seeds, and are pooled into one row.
        model: The file of a LOMAC model, which joins as the row ``trained``. A list of files or a glob pattern gives
            a row for each, such as ``trained:a`` for ``a.zip``. A mapping names the rows, and pools several files
            under one name. A ``.json`` file is a rule for ``learned_search``.
        encoder_class: The class of the encoder, or its name as ``module:Class``, for the models that were trained
            with an encoder of your own. A list has one entry for each such model, in the same order.
        train: First train a model for this many steps, keep it in ``out``, and add it as ``trained``. If a suite is
            a folder, a pattern, a list or a `GraphSet`, the model trains on its training part and is chosen on its
            validation part, and every method is scored on its test part. Otherwise it trains on generated graphs.
        llm: The model of the language methods, which then join.
        seed: The seed of the generated graphs, and the first seed of the methods.
        seeds: How many times each method runs on each graph, with consecutive seeds.
        count: How many graphs to draw from each spec.
        large_count: How many graphs to draw from each spec of 200 vertices or more.
        time_limit: The seconds that each search gets.
        max_checks: The constraint checks that each search gets.
        colors: Give every method this many colors, and score it by its conflicts, as `min_conflicts` does.
        samples: How many times each policy plays a graph. Its best coloring counts.
        reductions: Whether each policy gets the graph reduced first. If false, it plays the whole graph.
        device: Where the learned methods run their networks, and where ``train`` trains, such as ``"cuda"``.
            ``"auto"`` takes CUDA if there is one. The other methods stay on the CPU.
        timeout: The seconds after which a run is ended and recorded as a timeout.
        ablation_steps: The training steps of each ablation, in a suite that has them. 0 skips them.
        local: Whether to skip the data sets that are not under ``GYM_GCP_DATA``, instead of downloading them.
        out: The folder that keeps each finished run, and then the reports. Without it, nothing is written.
        own_folder: Whether to use a new folder inside ``out``, which is named after the suites and options.
        restart: Whether to measure everything again even if the folder holds an unfinished benchmark, which is kept.
        workers: The number of processes. With 0, the runs happen in this process and have no timeout.
        ray: The address of a Ray cluster to run on, or ``"local"`` to start one on this machine.
        reference: The row that differences and Wilcoxon tests are against. By default the differences are from the
            better of DSATUR and RLF, and the tests are against ``lomac``, or else your first method.
        pool: For the name of each pooled row, the rows that are its training seeds, as a list of names or a pattern
            such as ``"trained:gin*"``. Its intervals are then over these seeds.
        anytime: Whether to record each run's best count against time, and to draw that with the Pareto front.
        split: The part of each data set of your own to use: ``"train"``, ``"validation"`` or ``"test"``.
        validation: For ``split`` or ``train``, the share of the graphs for validation, as in `GraphSet.split`.
        test: For ``split`` or ``train``, the share of the graphs for the final test.
        split_seed: For ``split`` or ``train``, the seed that chooses the parts.
        problem: What your own files state, if not graphs, as in `gym_gcp.problems.read_problem`.
        commutation: For the problem ``"pauli"``: ``"qubitwise"`` or ``"general"``.
        distance: For the problem ``"distance"``: the greatest distance at which two vertices must differ.
        format: The format of your own files. This and the options below are those of `read_graph`, for every file.
        columns: The columns that hold the ends of each edge.
        separator: The character between the cells of a table.
        header: Whether a table starts with a row of column names or of counts.
        encoding: The encoding of the text.
        index: Which graph or sheet of each file to read, from 0. By default all are read.
        comments: Whether the rows of a table that start with ``#`` or ``%`` are comments.

    Raises:
        ValueError: If a value is out of range, or two options contradict each other.

    Example:
        >>> from gym_gcp.benchmarks import Options
        >>> Options(methods=["dsatur", "lomac"], seeds=3).reductions
        True
    """

    methods: Sequence[Any] | Mapping[str, Any] | None = None
    model: ModelFile | Sequence[ModelFile] | Mapping[str, ModelFile | Sequence[ModelFile]] | None = None
    encoder_class: type | str | Sequence[type | str] | None = None
    train: int | None = None
    llm: str | None = None
    seed: int = 0
    seeds: int | None = None
    count: int | None = None
    large_count: int | None = None
    time_limit: float | None = None
    max_checks: int | None = None
    samples: int | None = None
    reductions: bool = True
    timeout: float | None = None
    ablation_steps: int | None = None
    local: bool = False
    out: str | os.PathLike[str] | None = None
    own_folder: bool = False
    restart: bool = False
    workers: int | None = None
    ray: str | None = None
    device: "torch.device | str" = "cpu"
    colors: int | None = None
    reference: str | None = None
    pool: Mapping[str, str | Sequence[str]] | None = None
    anytime: bool = False
    split: str | None = None
    validation: float | None = None
    test: float | None = None
    split_seed: int | None = None
    problem: str | None = None
    commutation: str | None = None
    distance: int | None = None
    format: str | None = None
    columns: Sequence[int | str] | str | None = None
    separator: str | None = None
    header: bool | None = None
    encoding: str | None = None
    index: int | None = None
    comments: bool | None = None

    def __post_init__(self) -> None:
        positive = ("train", "seeds", "count", "large_count", "colors")
        for name in (*positive, "seed", "max_checks", "ablation_steps", "workers"):
            if getattr(self, name) is not None:
                check_integer(name, getattr(self, name), int(name in positive))
        if self.samples is not None:
            check_integer("samples", self.samples, 1, MAX_SAMPLES)
        for name in ("time_limit", "timeout"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 0)
        for name in ("reductions", "restart", "anytime"):
            check_flag(name, getattr(self, name))
        self._reading()
        if self.train and (self.model or not self.out):
            raise ValueError("train needs out, and cannot go with model")
        if self.ray and self.workers == 0:
            raise ValueError("ray cannot go with workers=0, which runs everything in this process")
        if self.ray and str(self.device) != "cpu":
            raise ValueError("device cannot go with ray, whose workers ask the cluster for no GPU")
        for name, choices in (("split", PARTS), ("problem", PROBLEMS)):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), choices)
        for name, owners in _APPLIES_WITH.items():
            if getattr(self, name) is not None and all(getattr(self, owner) is None for owner in owners):
                raise ValueError(f"{name} applies only with {' or '.join(owners)}")
        if self.train and self.split not in (None, "test"):
            raise ValueError(
                f"train cannot go with split={self.split}, since the model would be scored on graphs that it has "
                "seen: leave out split, and the test part is scored"
            )
        if isinstance(self.methods, str | os.PathLike) or hasattr(self.methods, "predict") or callable(self.methods):
            raise ValueError("methods must be a list of names, or a mapping from names to methods")

    def settings(self) -> dict[str, Any]:
        """Return the options that decide the results, other than the methods and models."""
        others = _HOW_TO_RUN + _HOW_TO_REPORT + _RECORDED_BY_ROW
        return {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.name not in others}

    def _split_rule(self) -> dict[str, Any]:
        """Return the shares and the seed that were given, as arguments of `GraphSet.part`."""
        given = {"validation": self.validation, "test": self.test, "seed": self.split_seed}
        return {name: value for name, value in given.items() if value is not None}

    def _reading(self) -> dict[str, Any]:
        """Return the options of `read_graph` that were given."""
        return given_reading({name: getattr(self, name) for name in READER_OPTIONS})
