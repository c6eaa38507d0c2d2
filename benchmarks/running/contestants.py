"""The contestants of a benchmark: each is a method, with its model if it has one, under the name of its rows."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gym_gcp.agents.baselines.language import check_model, endpoint_of
from gym_gcp.benchmarks.running.options import Options
from gym_gcp.benchmarks.running.suites import SUITES, Suite
from gym_gcp.registry import LANGUAGE_METHODS, LEARNED_BASELINES, METHODS, METHODS_TAKING, method_of_model
from gym_gcp.solvers.core.request import Method
from gym_gcp.solvers.repair.rule_files import read_rule

TRAINED = "trained"
"""The name of ``lomac`` or ``learned_search`` with the user's model."""
CONTROLS_OF_A_MODEL = (
    *("untrained", "no_merging", "no_peeling", "no_components", "one_per_pass"),
    *("by_pseudonodes", "by_vertices", "by_beliefs", "untrained_by_vertices", "untrained_by_beliefs"),
)
CONTROLS = (*CONTROLS_OF_A_MODEL, "plain_rule", *(f"untrained_{name}" for name in LEARNED_BASELINES))
SEARCH_CONTROLS = ("untrained_search", "noise_tuned_search")
_SEARCH_CONTROLS_MODULE = "gym_gcp.benchmarks.running.search_controls"
_CONTROLS_MODULE = "gym_gcp.benchmarks.running.controls"


class Contestant(NamedTuple):
    """``model`` is a file or the name of a language model. ``trains`` says that the benchmark trains it first."""

    method: str | Method
    model: str | None = None
    encoder_class: type | str | None = None
    trains: bool = False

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
    models = _own_models(options)
    by_suite = [dict(_contestants(suite, options, models)) for suite in suites]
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


def _contestants(suite: Suite, options: Options, models: Mapping[str, Contestant]) -> Iterator[tuple[str, Contestant]]:
    usual = SUITES["conflicts"].methods if options.colors and suite.methods == Suite.methods else suite.methods
    names = [*(options.methods or usual), *([TRAINED] if models else [])]
    names += LANGUAGE_METHODS if options.llm and not options.methods and suite.language else ()
    given = options.methods if isinstance(options.methods, Mapping) else {}
    if models and given.get(TRAINED, TRAINED) != TRAINED:
        raise ValueError(f"the name {TRAINED} belongs to the model's row; give your method another name")
    networks = {suffix: model for suffix, model in models.items() if model.method == "lomac"}
    for name in names:
        method = given.get(name, name)
        known = method if isinstance(method, str) else None
        if known in CONTROLS:
            method = f"{_CONTROLS_MODULE}:{known}"
        if known in SEARCH_CONTROLS:
            method = f"{_SEARCH_CONTROLS_MODULE}:{known}"
        if known == TRAINED and not models:
            raise ValueError(f"the method {TRAINED} needs --model or --train")
        if chosen := models if known == TRAINED else networks if known in CONTROLS_OF_A_MODEL else {}:
            for suffix, model in chosen.items():
                yield name + suffix, model if known == TRAINED else model._replace(method=method)
        else:
            yield name, Contestant(method, options.llm if known in LANGUAGE_METHODS else suite.models.get(name))


def _own_models(options: Options) -> dict[str, Contestant]:
    """Return the user's models by what each adds to the name of its rows. A damaged one fails before any work."""
    files, encoders = _as_list(options.model), _as_list(options.encoder_class)
    if not files:
        if encoders:
            raise ValueError("encoder_class needs a model that was trained with that encoder")
        return {"": Contestant("lomac", trains=True)} if options.train else {}
    from gym_gcp.agents import model_files

    paths = [model_files.find_file(file) for file in files]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("the same model file is given twice")
    foreign = [path for path in paths if method_of_model(path) == "lomac" and model_files.needs_encoder(path)]
    if encoders and (not foreign or len(encoders) not in (1, len(foreign))):
        raise ValueError(
            f"{len(foreign)} of the models have an encoder of your own, and encoder_class names {len(encoders)}"
        )
    encoder_of = dict(zip(foreign, encoders * len(foreign), strict=False))
    stems_differ = len({path.stem for path in paths}) == len(paths)
    models = {}
    for path in paths:
        if (method := method_of_model(path)) == "lomac":
            model_files.read_network(path, encoder_of.get(path))
        else:
            read_rule(path)
        suffix = f":{path.stem if stems_differ else path}" if len(paths) > 1 else ""
        models[suffix] = Contestant(method, os.fspath(path), encoder_of.get(path))
    return models


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str) else [value]
