"""``gym-gcp bench`` and ``gym-gcp report``."""

import glob
import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gym_gcp._utils.interrupts import Interrupted
from gym_gcp.cli.options import LOG, Device, Local, MaxChecks, Ray, Restart, Seed, TimeLimit, Workers, interrupted_exit
from gym_gcp.cli.reading import Columns, Comments, Encoding, Format, Header, Index, Separator, reading_options
from gym_gcp.cli.splits import SplitSeed, TestShare, ValidationShare
from gym_gcp.problems.files import PROBLEMS

Reference = Annotated[
    str | None, Option(metavar="METHOD", help="The row that differences and Wilcoxon tests are against.")
]
Pool = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=ROWS",
        help="Report these rows as the training seeds of one, as in 'gin=trained:gin*' or gin=a,b. Repeat for more.",
    ),
]


def bench_command(
    suites: Annotated[
        list[str],
        Argument(
            help="quick, paper, random, color02, citation, dimacs, policy, samples, shortcuts, baselines, "
            "ablations, conflicts, threshold, exams, pauli, segments; or a spec, data set or file. "
            "A folder, or a glob in quotes, is one data set."
        ),
    ],
    out: Annotated[
        Path | None, Option(help="The run's folder. An unfinished run in it resumes. [default: in results/]")
    ] = None,
    methods: Annotated[list[str] | None, Option("--method", help="Repeat, or separate by commas.")] = None,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="[NAME=]FILE",
            help="A trained model to add, as the row NAME or 'trained'. Repeat for a row each. Files with the same "
            "NAME, or a glob in quotes under one, are training seeds and make one row.",
        ),
    ] = None,
    reference: Reference = None,
    pool: Pool = None,
    anytime: Annotated[
        bool, Option("--anytime", help="Record and draw each method's best count against time.")
    ] = False,
    split: Annotated[str | None, Option(help="Use this part of each data set: train, validation or test.")] = None,
    validation: ValidationShare = None,
    test: TestShare = None,
    split_seed: SplitSeed = None,
    problem: Annotated[str | None, Option(help=f"What your files state, if not graphs: {', '.join(PROBLEMS)}.")] = None,
    commutation: Annotated[str | None, Option(help="For --problem pauli: qubitwise, the default, or general.")] = None,
    distance: Annotated[int | None, Option(min=1, help="For --problem distance: how far. The default is 2.")] = None,
    format: Format = None,
    columns: Columns = None,
    separator: Separator = None,
    header: Header = None,
    comments: Comments = None,
    encoding: Encoding = None,
    index: Index = None,
    encoder: Annotated[
        list[str] | None, Option(help="A model's own encoder, as module:Class. Give one for all, or one for each.")
    ] = None,
    train: Annotated[
        int | None,
        Option(
            help="First train such a model for this many steps: on the training part of a folder or glob, whose "
            "test part is then scored, or else on generated graphs."
        ),
    ] = None,
    llm: Annotated[str | None, Option(help="Adds the language methods: a Hugging Face name, or NAME@URL.")] = None,
    quick: Annotated[bool, Option("--quick", help="Few graphs, short budgets, and no downloads.")] = False,
    count: Annotated[int | None, Option(help="Graphs from each spec.")] = None,
    large_count: Annotated[int | None, Option(help="Graphs from each spec of 200 vertices or more.")] = None,
    seeds: Annotated[int | None, Option(help="Runs of each method on each graph.")] = None,
    colors: Annotated[int | None, Option(help="Give each method this many colors, and count its conflicts.")] = None,
    samples: Annotated[int | None, Option(help="How often each policy plays a graph; its best counts.")] = None,
    reductions: Annotated[bool, Option(help="Whether each policy gets the graph reduced first.")] = True,
    device: Device = "cpu",
    local: Local = False,
    time_limit: TimeLimit = None,
    max_checks: MaxChecks = None,
    timeout: Annotated[float | None, Option(help="Seconds after which a run is recorded as a timeout.")] = None,
    ablation_steps: Annotated[int | None, Option(help="For paper: each ablation's training; 0 skips them.")] = None,
    seed: Seed = 0,
    restart: Restart = False,
    workers: Workers = None,
    ray: Ray = None,
) -> None:
    """Compare methods on suites of graphs, verifying every coloring."""
    from gym_gcp.benchmarks.running.data_sets import COUNTS, has_spec
    from gym_gcp.benchmarks.running.runner import benchmark
    from gym_gcp.benchmarks.running.suites import QUICK

    given: dict[str, Any] = {
        "methods": [name.strip() for entry in methods or () for name in entry.split(",")],
        **{"model": _models(model or []), "train": train, "llm": llm, "seed": seed, "seeds": seeds, "samples": samples},
        **{"count": count, "large_count": large_count, "local": local or quick, "ablation_steps": ablation_steps},
        **{"time_limit": time_limit, "max_checks": max_checks, "timeout": timeout, "device": device, "colors": colors},
        **{"encoder_class": encoder, "reductions": reductions, "restart": restart, "workers": workers, "ray": ray},
        **{"reference": reference, "pool": _pools(pool), "anytime": anytime},
        **{"split": split, "validation": validation, "test": test, "split_seed": split_seed},
        **{"problem": problem, "commutation": commutation, "distance": distance},
        **reading_options(format, columns, separator, header, encoding, index, comments),
    }
    unused = () if has_spec(suites) else COUNTS
    preset = {name: value for name, value in QUICK.items() if quick and name not in unused}
    options = preset | {name: value for name, value in given.items() if value is not None}
    try:
        print(benchmark(*suites, **options, out=out or "results", own_folder=out is None))
    except Interrupted as interrupt:
        print(interrupt.result)
        raise interrupted_exit(restart) from None


def report_command(
    folder: Annotated[Path, Argument(help="A folder that gym-gcp bench or gym-gcp cliques wrote.")],
    reference: Reference = None,
    pool: Pool = None,
) -> None:
    """Write a folder's report again from its stored results, without measuring anything."""
    from gym_gcp.benchmarks.rewriting import rewrite_report

    print(rewrite_report(folder, reference, _pools(pool)))
    LOG.warning("the reports are in %s", folder)


def _models(entries: list[str]) -> list[str] | dict[str, list[str]] | None:
    """Read ``NAME=FILE`` entries. A path that exists is a path, even with an equals sign as in ``lr=0.1/model.zip``."""
    from gym_gcp.benchmarks.running.entrants import entered_models

    def is_named(entry: str) -> bool:
        name, equals, _ = entry.partition("=")
        exists = any(map(os.path.exists, (entry, f"{entry}.zip"))) or glob.glob(entry)  # noqa: PTH207
        return bool(equals) and Path(name).name == name and not exists

    plain, named = [entry for entry in entries if not is_named(entry)], dict[str, list[str]]()
    if len(plain) == len(entries):
        return plain or None
    for name, _, file in (entry.partition("=") for entry in entries if entry not in plain):
        named.setdefault(name, []).append(os.path.expanduser(file))  # noqa: PTH111 (no shell does it after a name)
    for name, file, _ in entered_models(plain):
        if name in named:
            raise ValueError(f"two rows would have the name {name}: give {file} a name too")
        named[name] = [file]
    return named


def _pools(entries: list[str] | None) -> dict[str, list[str]]:
    pools: dict[str, list[str]] = {}
    for name, equals, rows in (entry.partition("=") for entry in entries or ()):
        if not equals:
            raise ValueError(f"--pool takes NAME=ROWS, such as '{name}=trained:{name}*'")
        pools.setdefault(name, []).extend(row.strip() for row in rows.split(","))
    return pools
