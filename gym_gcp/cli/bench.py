"""``gym-gcp bench`` and ``gym-gcp speed``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gym_gcp.cli.options import INTERRUPTED, Device, MaxChecks, Seed, TimeLimit


def bench_command(
    suites: Annotated[
        list[str],
        Argument(
            help="quick, random, color02, citation, dimacs, policy, samples, shortcuts; a spec, data set or file."
        ),
    ],
    out: Annotated[Path, Option(help="The folder for results.csv and summary.csv.")] = Path("results"),
    methods: Annotated[list[str] | None, Option("--method", help="Repeat, or separate by commas.")] = None,
    model: Annotated[Path | None, Option(help="A trained model to add, as the method 'trained'.")] = None,
    train: Annotated[int | None, Option(min=1, help="First train such a model for this many steps.")] = None,
    count: Annotated[int | None, Option(min=1, help="Graphs from each spec.")] = None,
    samples: Annotated[int | None, Option(min=1, help="Passes of a learned policy.")] = None,
    local: Annotated[bool, Option("--local", help="Skip data sets that are not under GYM_GCP_DATA.")] = False,
    time_limit: TimeLimit = None,
    max_checks: MaxChecks = None,
    seed: Seed = 0,
) -> None:
    """Compare methods on suites of graphs, verifying every coloring."""
    from gym_gcp.benchmarks import runner

    if train and model:
        raise ValueError("give --train or --model, not both")
    names = [name.strip() for entry in methods or () for name in entry.split(",")]
    model = out / "model.zip" if train else model
    options = runner.Options(names, model, seed, time_limit, max_checks, samples, count, local)
    work = runner.plan(suites, options)
    out.mkdir(parents=True, exist_ok=True)
    if train and model:
        from gym_gcp.agents import training

        if training.train(model, {"steps": train, "seed": seed}).interrupted:
            raise typer.Exit(INTERRUPTED)
    results = runner.run(work, options)
    results.save(out)
    print(results)
    if results.interrupted:
        raise typer.Exit(INTERRUPTED)


def speed_command(
    parts: Annotated[
        list[str] | None,
        Argument(help="env, vector, scaling, decode, learn, train, dsatur, files, tabucol, head, auto. [default: all]"),
    ] = None,
    head_binary: Annotated[Path | None, Option(exists=True, dir_okay=False, help="A build of HEAD's C++.")] = None,
    device: Device = "auto",
    scale: Annotated[float, Option(min=0.001, help="Multiplies the sizes and durations.")] = 1.0,
) -> None:
    """Measure the environments, the agent and the solvers, each beside its peer."""
    from gym_gcp.benchmarks.speed import Conditions, measure

    for table in measure(parts, Conditions(device, scale, head_binary and head_binary.resolve())):
        print(table, end="\n\n", flush=True)
