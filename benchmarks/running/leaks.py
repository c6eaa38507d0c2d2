"""Finding the graphs of a benchmark that its models were trained or validated on."""

from collections.abc import Mapping, Sequence
from typing import Any

from gym_gcp.benchmarks.running.contestants import Contestant
from gym_gcp.benchmarks.running.entrants import entered_methods
from gym_gcp.benchmarks.running.options import Options
from gym_gcp.benchmarks.running.plan import Section
from gym_gcp.graphs.seen import SIDES, count_seen, split_options
from gym_gcp.registry import LEARNED_BASELINES
from gym_gcp.solvers.repair.rule_files import read_rule

_MUST_BE_UNSEEN = {"test": SIDES, "validation": ("train",)}


def seen_graphs(sections: Sequence[Section], options: Options) -> dict[str, dict[str, int]]:
    """Count, for each group and row, the graphs that its model has seen. Refuse a held-back part that has any."""
    objects = {entrant.name: entrant.value for entrant in entered_methods(options.methods or ())}
    rows = {name: contestant for section in sections for name, contestant in section.contestants.items()}
    notes = {name: _notes(contestant, objects.get(name)) for name, contestant in rows.items()}
    counts: dict[str, dict[str, int]] = {}
    for suite, cases, contestants in sections:
        groups: dict[str, list[Any]] = {}
        for case in cases:
            groups.setdefault(case.group, []).append(case.graph)
        for group, graphs in groups.items():
            for name in contestants:
                if leaked := count_seen(notes[name], graphs, _MUST_BE_UNSEEN.get(suite.part or "", ())):
                    verb = "trained or validated" if suite.part == "test" else "trained"
                    raise ValueError(
                        f"{contestants[name].model or name} was {verb} on {leaked} of the {len(graphs)} graphs in "
                        f"{group}, so they are not held back. {_advice(notes[name])}"
                    )
                if count := count_seen(notes[name], graphs, SIDES):
                    counts.setdefault(group, {})[name] = count
    return counts


def _advice(notes: Mapping[str, Any]) -> str:
    remedy = "Train it on GraphSet.split's training part and validate it on the validation part, with the same split"
    if splits := split_options(notes):
        remedy = f"The model's own split is {', and then '.join(splits)}: use one split of the same files throughout"
    return f"{remedy}, or measure on the whole data set in place of a part"


def _notes(contestant: Contestant, given: Any) -> Mapping[str, Any]:
    if contestant.method in ("lomac", *LEARNED_BASELINES) and contestant.model:
        from gym_gcp.agents import model_files

        with model_files.opened(contestant.model) as (header, _):
            return dict(header.get("notes", {}))
    if contestant.method == "learned_search" and contestant.model:
        return dict(read_rule(contestant.model).training.get("notes", {}))
    for model in (given, getattr(given, "policy", None)):  # as_method keeps its model as its policy
        if isinstance(notes := getattr(model, "notes", None), Mapping):
            return notes
    return {}
