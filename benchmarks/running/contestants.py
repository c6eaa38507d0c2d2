"""The contestants of a benchmark: each is a method, with its model if it has one, under the name of its rows."""

import contextlib
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gym_gcp.agents.baselines.language import check_model, endpoint_of
from gym_gcp.benchmarks.file_names import BEST_MODEL, TRAINED_MODEL
from gym_gcp.benchmarks.running.entrants import (
    TRAINED,
    Entrant,
    as_list,
    entered_methods,
    entered_models,
    is_model_file,
)
from gym_gcp.benchmarks.running.options import Options
from gym_gcp.benchmarks.running.suites import SUITES, Suite
from gym_gcp.registry import LANGUAGE_METHODS, LEARNED_BASELINES, METHODS, METHODS_TAKING, method_of_model
from gym_gcp.solvers.core.request import Method
from gym_gcp.solvers.repair.rule_files import read_rule

CONTROLS_OF_A_MODEL = (
    *("untrained", "no_merging", "no_peeling", "no_components", "one_per_pass"),
    *("by_pseudonodes", "by_vertices", "by_beliefs", "untrained_by_vertices", "untrained_by_beliefs"),
)
CONTROLS = (*CONTROLS_OF_A_MODEL, "plain_rule", *(f"untrained_{name}" for name in ("lomac_paper", *LEARNED_BASELINES)))
SEARCH_CONTROLS = ("untrained_search", "noise_tuned_search")
_SEARCH_CONTROLS_MODULE = "gym_gcp.benchmarks.running.search_controls"
_CONTROLS_MODULE = "gym_gcp.benchmarks.running.controls"


class Contestant(NamedTuple):
    """``model`` is a file or the name of a language model. If the benchmark trains the model first, ``trains`` is
    its file in the benchmark's folder. ``pool`` is the row of the report that it counts for, if it is one of several
    training seeds.
    """

    method: str | Method
    model: str | None = None
    encoder_class: type | str | None = None
    trains: str | None = None
    pool: str | None = None

    @property
    def is_language_method(self) -> bool:
        return isinstance(self.method, str) and self.method in LANGUAGE_METHODS

    def takes(self, argument: str) -> bool:
        """Whether to pass this argument of `color`. A function of the user's own gets every argument."""
        if argument == "device" and self.is_language_method:
            return not endpoint_of(self.model or "")
        if argument == "device" and not getattr(self.method, "takes_device", True):
            return False
        if argument == "device" and self.method == f"{_CONTROLS_MODULE}:plain_rule":
            return False
        if str(self.method).startswith(_SEARCH_CONTROLS_MODULE):
            return False
        return not (isinstance(self.method, str) and self.method in METHODS) or self.method in METHODS_TAKING[argument]

    def foreign_code(self) -> list[Any]:
        """Return the method and the encoder, or their ``module:name`` strings, unless they are part of gym-gcp."""
        return [
            part
            for part in (self.method, self.encoder_class)
            if part is not None and not (isinstance(part, str) and (part in METHODS or part.startswith("gym_gcp.")))
        ]


def contestants_of(suites: Sequence[Suite], options: Options) -> list[dict[str, Contestant]]:
    """Return each suite's contestants by name. Options that no contestant can use are refused."""
    methods, entered = entered_methods(options.methods or ()), entered_models(options.model)
    ready = _from_files([*entered, *(entry for entry in methods if is_model_file(entry.value))], options)
    models = {entry.name: ready[entry.name] for entry in entered}
    if options.train:
        is_validated = any(suite.trains_on for suite in suites)
        models[TRAINED] = Contestant("lomac", trains=BEST_MODEL if is_validated else TRAINED_MODEL)
    ready |= {entry.name: _from_object(entry) for entry in methods if _is_model_object(entry.value)}
    by_suite = [
        _by_name(_contestants(_entrants(suite, methods, options), suite, options, models, ready)) for suite in suites
    ]
    everyone = [contestant for contestants in by_suite for contestant in contestants.values()]
    asked = {"samples": options.samples not in (None, 1), "reductions": not options.reductions}
    for argument in (name for name, given in asked.items() if given):
        if not any(contestant.takes(argument) for contestant in everyone):
            raise ValueError(f"{argument} applies to policies, and none of these methods is one")
    if str(options.device) != "cpu" and not any(contestant.takes("device") for contestant in everyone):
        raise ValueError("device applies to methods that run a network here, and none of these methods does")
    if any(contestant.is_language_method for contestant in everyone):
        if not options.llm:
            raise ValueError("the language methods need --llm")
        check_model(options.llm)  # or every run would be recorded as a crash
    elif options.llm:
        raise ValueError(f"llm applies to {' and '.join(LANGUAGE_METHODS)}, and neither is among the methods")
    return by_suite


def _entrants(suite: Suite, methods: Sequence[Entrant], options: Options) -> list[Entrant]:
    """Return the user's methods or else the suite's, and those that the options add."""
    usual = SUITES["conflicts"].methods if options.colors and suite.methods == Suite.methods else suite.methods
    entrants = list(methods) or [Entrant(name, name) for name in usual]
    more = [TRAINED] if options.model or options.train else []
    more += LANGUAGE_METHODS if options.llm and not methods and suite.language else ()
    return entrants + [Entrant(name, name) for name in more]


def _contestants(
    entrants: Sequence[Entrant],
    suite: Suite,
    options: Options,
    models: Mapping[str, Contestant],
    ready: Mapping[str, Contestant],
) -> Iterator[tuple[str, Contestant]]:
    """``models`` are those of the option ``model``, and ``ready`` also has the models among the methods."""
    networks = {name: model for name, model in models.items() if model.method == "lomac"}
    for name, method, pool in entrants:
        known = method if isinstance(method, str) else None
        if models and name == TRAINED and known != TRAINED:
            raise ValueError(f"the name {TRAINED} belongs to the model's row; give your method another name")
        if known in CONTROLS:
            method = f"{_CONTROLS_MODULE}:{known}"
        if known in SEARCH_CONTROLS:
            method = f"{_SEARCH_CONTROLS_MODULE}:{known}"
        if known == TRAINED and not models:
            raise ValueError(f"the method {TRAINED} needs --model or --train")
        if is_model_file(method) or _is_model_object(method):
            yield name, ready[name]
        elif chosen := models if known == TRAINED else networks if known in CONTROLS_OF_A_MODEL else {}:
            for row, model in chosen.items():
                own = model._replace(pool=_row_for(name, model.pool) if model.pool else pool)
                yield _row_for(name, row), own if known == TRAINED else own._replace(method=method)
        else:
            file = options.llm if known in LANGUAGE_METHODS else suite.models.get(name)
            yield name, Contestant(method, file, pool=pool)


def _row_for(name: str, model_row: str) -> str:
    """Name the row of a method that takes one of the user's models: ``untrained:a`` for ``trained:a`` or ``a``."""
    if name == TRAINED:
        return model_row
    return name if model_row == TRAINED else f"{name}:{model_row.removeprefix(f'{TRAINED}:')}"


def _by_name(rows: Iterable[tuple[str, Contestant]]) -> dict[str, Contestant]:
    contestants: dict[str, Contestant] = {}
    for name, contestant in rows:
        if contestants.setdefault(name, contestant) != contestant:
            raise ValueError(f"two rows would have the name {name}: give one of them another")
    return contestants


def _is_model_object(value: Any) -> bool:
    """A function that also has ``predict`` is called as it is, but a torch module's call is its forward pass."""
    return hasattr(value, "predict") and (not callable(value) or hasattr(value, "observation_space"))


def _from_object(entrant: Entrant) -> Contestant:
    from gym_gcp.benchmarks.running.model_objects import method_of_object

    return Contestant(method_of_object(entrant.value), pool=entrant.pool)


def _from_files(entrants: Sequence[Entrant], options: Options) -> dict[str, Contestant]:
    """Return the contestant for each model's file. A damaged one fails before any work."""
    encoders = as_list(options.encoder_class)
    if not entrants:
        if encoders:
            raise ValueError("encoder_class needs a model that was trained with that encoder")
        return {}
    from gym_gcp.agents import model_files

    paths = [model_files.find_file(entrant.value) for entrant in entrants]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("the same model file is given twice")
    method_of = {path: method_of_model(path) for path in paths}
    foreign = [path for path in paths if method_of[path] == "lomac" and model_files.needs_encoder(_ours(path))]
    if encoders and (not foreign or len(encoders) not in (1, len(foreign))):
        raise ValueError(
            f"{len(foreign)} of the models have an encoder of your own, and encoder_class names {len(encoders)}"
        )
    encoder_of, rows = dict(zip(foreign, encoders * len(foreign), strict=False)), []
    for (name, _, pool), path in zip(entrants, paths, strict=True):
        if (method := method_of[path]) == "lomac":
            model_files.read_network(path, encoder_of.get(path))
        elif method in LEARNED_BASELINES:
            from gym_gcp.agents.baselines.trainer import baseline_class

            baseline_class(method).load(path)
        else:
            read_rule(path)
        rows.append((name, Contestant(method, os.fspath(path), encoder_of.get(path), pool=pool)))
    return _by_name(rows)


def _ours(path: Path) -> Path:
    """Refuse a file of Stable-Baselines3's own, with advice."""
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if "policy.pth" in archive.namelist():
            raise ValueError(
                f"{path} is not a LOMAC file but Stable-Baselines3's, which can run code when it is opened: "
                "load it yourself, and give the model among the methods"
            )
    return path
