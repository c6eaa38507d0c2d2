"""The ``gym-gcp`` command. Results go to stdout, progress and errors to stderr."""

import json
import logging
import sys
import tomllib
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from numba.core import event
from typer import Argument, Option

from gym_gcp.coloring import color
from gym_gcp.graphs.files import read_graph
from gym_gcp.registry import METHODS, allow_local_methods

INTERRUPTED = 130
_LOG = logging.getLogger("gym_gcp")

app = typer.Typer(
    help="Reinforcement learning for graph coloring.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Seed = Annotated[int, Option(min=0, help="For every random choice.")]
TimeLimit = Annotated[float | None, Option(min=0, help="Seconds for each search.")]
MaxChecks = Annotated[int | None, Option(min=0, help="Constraint checks for each search; reproducible.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]


@app.command("color")
def color_command(
    file: Annotated[Path, Argument(help="A DIMACS file or an edge list, gzipped or not.")],
    method: Annotated[str, Option(help=f"{', '.join(METHODS)}, or module:function.")] = "auto",
    time_limit: TimeLimit = None,
    max_checks: MaxChecks = None,
    target: Annotated[int | None, Option(min=1, help="Stop searching at this many colors.")] = None,
    samples: Annotated[int, Option(min=1, help="For lomac: keep the best of this many passes.")] = 1,
    model: Annotated[Path | None, Option(help="A trained model to color with; implies --method lomac.")] = None,
    seed: Seed = 0,
    header: Annotated[bool | None, Option(help="Whether an edge list starts with a header row.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Color the graph in a file, and print each vertex with its color."""
    graph = read_graph(file, header)
    method = "lomac" if model and method == "auto" else method
    result = color(graph, method, time_limit, max_checks, seed, target, samples=samples, model=model)
    if target and result.num_colors > target:
        _LOG.warning("the target of %d colors was not reached", target)
    if as_json:
        facts = {key: getattr(result, key) for key in ("colors", "num_colors", "lower_bound", "optimal")}
        print(json.dumps(facts | {"num_vertices": graph.num_vertices, "num_edges": graph.num_edges}))
    else:
        verdict = "optimal" if result.optimal else f"at least {result.lower_bound} needed"
        print(f"# {result.num_colors} colors ({verdict}) for {graph.num_vertices} vertices and {graph.num_edges} edges")
        sys.stdout.writelines(f"{label}\t{value}\n" for label, value in result.colors.items())


@app.command("train")
def train_command(
    out: Annotated[Path, Option(help="The model file, which is also the checkpoint.")] = Path("model.zip"),
    graphs: Annotated[list[str] | None, Option(help="A spec or file; repeat to mix. [default: er:n=40,p=0.15]")] = None,
    steps: Annotated[int | None, Option(help="Environment steps in all. [default: 100000]")] = None,
    envs: Annotated[int | None, Option(help="Environments that step together. [default: 16]")] = None,
    seed: Annotated[int | None, Option(help="[default: 0]")] = None,
    preset: Annotated[str | None, Option(help="default or paper.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", help="A LOMAC argument in TOML: gamma=0.9, policy_kwargs.hops=2.")
    ] = None,
    recipe: Annotated[str | None, Option(help="A TOML file of these options, or 'pretrained'.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run saved in --out.")] = False,
    checkpoint_seconds: Annotated[float, Option(min=0, help="Time between checkpoints.")] = 60,
    tensorboard: Annotated[Path | None, Option(help="A folder for TensorBoard curves.")] = None,
    device: Device = "auto",
) -> None:
    """Train LOMAC. Ctrl-C saves the work so far."""
    from gym_gcp.agents.storage import archive_path
    from gym_gcp.agents.training import read_recipe, train

    changes = read_recipe(recipe) if recipe else {}
    options = {"graphs": graphs, "steps": steps, "envs": envs, "seed": seed}
    changes |= {key: value for key, value in options.items() if value is not None}
    try:
        agent = tomllib.loads("\n".join(settings or ())) | ({"preset": preset} if preset else {})
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"--set takes name=value in TOML, with text in quotes: {error}") from None
    if agent:
        changes["agent"] = _merged(changes.get("agent", {}), agent)
    model = train(out, changes, resume, device, tensorboard, checkpoint_seconds)
    print(f"saved {archive_path(out)} after {model.num_timesteps:,} steps")
    if model.interrupted:
        _LOG.warning("add --resume to continue")
        raise typer.Exit(INTERRUPTED)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = [key for key in changes if isinstance(changes[key], dict) and isinstance(base.get(key), dict)]
    return base | changes | {key: base[key] | changes[key] for key in nested}


@app.command("bench")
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


@app.command("speed")
def speed_command(
    parts: Annotated[list[str] | None, Argument(help="env, decode, learn or train. [default: all]")] = None,
    device: Device = "auto",
    scale: Annotated[float, Option(min=0.001, help="Multiplies the sizes and durations.")] = 1.0,
) -> None:
    """Measure the environments, decoding and training, each beside its peer."""
    from gym_gcp.benchmarks.speed import measure

    for table in measure(parts, device, scale):
        print(table, end="\n\n", flush=True)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    shown = False

    def on_start(self, _: object) -> None:
        if not self.shown:
            self.shown = True
            _LOG.warning("compiling kernels for this machine; later runs reuse them")

    def on_end(self, _: object) -> None:
        pass


def main() -> None:
    logging.basicConfig(format="%(message)s")
    warnings.showwarning = lambda message, *_, **__: _LOG.warning("%s", message)
    event.register("numba:compile", _CompileNotice())
    allow_local_methods()
    try:
        app(prog_name="gym-gcp")
    except (ValueError, OSError, MemoryError, ModuleNotFoundError, FloatingPointError) as error:
        sys.exit(f"error: {str(error) or type(error).__name__}")
