"""``gym-gcp train``."""

import re
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from gym_gcp._utils.checks import check_choice
from gym_gcp._utils.interrupts import Interrupted
from gym_gcp.cli.options import INTERRUPTED, LOG, Device
from gym_gcp.cli.reading import Columns, Comments, Encoding, Format, Header, Index, Separator, reading_options
from gym_gcp.cli.splits import SplitSeed, TestShare, ValidationShare, given_split
from gym_gcp.registry import LEARNED_BASELINES, method_of_model

_SEARCH_SETTINGS = ("start", "tune", "effort")


def train_command(
    method: Annotated[
        str | None,
        Option(
            help=f"lomac, learned_search, {', '.join(LEARNED_BASELINES)}. "
            "[default: a resumed run's own, learned_search if --out is .json, and otherwise lomac]"
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(help="The model file, which is also the checkpoint. [default: model.zip for lomac]")
    ] = None,
    graphs: Annotated[
        list[str] | None,
        Option(help="A spec, file, folder or quoted glob; repeat to mix. [default: er:n=40,p=0.15 for lomac]"),
    ] = None,
    validation: ValidationShare = None,
    test: TestShare = None,
    split_seed: SplitSeed = None,
    format: Format = None,
    columns: Columns = None,
    separator: Separator = None,
    header: Header = None,
    comments: Comments = None,
    encoding: Encoding = None,
    index: Index = None,
    steps: Annotated[
        int | None,
        Option(
            help="Environment steps in all, a baseline's updates, or a search's generations. "
            "[default: 100000 for lomac]"
        ),
    ] = None,
    envs: Annotated[int | None, Option(help="Environments that step together. [default: 16]")] = None,
    seed: Annotated[int | None, Option(help="[default: 0]")] = None,
    colors: Annotated[
        int | None, Option(help="For learned_search: the colors to learn on. [default: one fewer than is easy]")
    ] = None,
    time_limit: Annotated[float | None, Option(help="For learned_search: the seconds in all. [default: 540]")] = None,
    preset: Annotated[str | None, Option(help="default or paper.")] = None,
    encoder: Annotated[
        str | None,
        Option(help="Your own network, as module:Class. Size it with --set policy_kwargs.encoder_kwargs.NAME=VALUE."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            help="A LOMAC argument in TOML: gamma=0.9, policy_kwargs.view=graph. "
            "For learned_search: start, tune or effort.",
        ),
    ] = None,
    recipe: Annotated[str | None, Option(help="A TOML file of these options, or a shipped one's name.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run saved in --out.")] = False,
    checkpoint_seconds: Annotated[float, Option(min=0, help="Time between checkpoints.")] = 60,
    tensorboard: Annotated[Path | None, Option(help="A folder for TensorBoard curves.")] = None,
    device: Device = "auto",
) -> None:
    """Train LOMAC, the learned search or a learned baseline. Ctrl-C saves the work so far.

    Only the training part of a folder or glob is trained on. LOMAC also keeps the model that does best in validation,
    as model.best.zip beside model.zip.
    """
    split = given_split(validation, test, split_seed)
    reading = reading_options(format, columns, separator, header, encoding, index, comments)
    method = method or (method_of_model(out) if out and (resume or out.suffix == ".json") else "lomac")
    if check_choice("method", method, ("lomac", "learned_search", *LEARNED_BASELINES)) == "learned_search":
        if envs or preset or encoder or recipe or device not in ("auto", "cpu"):
            raise ValueError(
                "learned_search runs on the CPU, and takes none of --envs, --preset, --encoder and --recipe"
            )
        from gym_gcp.agents.search.training import train_search

        own = {check_choice("setting", name, _SEARCH_SETTINGS): value for name, value in _parsed(settings).items()}
        own |= {"steps": steps, "time_limit": time_limit, "seed": seed, "resume": resume, "tensorboard": tensorboard}
        own |= {"split": split or None, "reading": reading or None}
        out = out or Path("learned_search.json")
        training = partial(train_search, out, graphs, colors, checkpoint_seconds=checkpoint_seconds, **own)
        return _report(training, out, "generations")
    if colors is not None or time_limit is not None:
        raise ValueError("--colors and --time-limit apply only to --method learned_search")
    if method != "lomac":
        if envs or preset or encoder or settings or recipe or tensorboard:
            raise ValueError(
                f"{method} takes only --out, --graphs, --steps, --seed, --resume, --checkpoint-seconds, --device "
                "and the options of the split and of reading files"
            )
        from gym_gcp.agents.baselines.trainer import train_baseline

        out = out or Path(f"{method}.safetensors")
        training = partial(
            train_baseline, method, out, graphs, steps, seed, checkpoint_seconds, resume, device, split, reading
        )
        return _report(training, out, "updates")

    from gym_gcp.agents.lomac.training import merged, read_recipe, train
    from gym_gcp.agents.model_files import archive_path

    out = archive_path(out or Path("model.zip"))
    best = out.with_stem(f"{out.stem}.best")
    changes = read_recipe(recipe) if recipe else {}
    options = {"graphs": graphs, "steps": steps, "envs": envs, "seed": seed}
    changes |= {key: value for key, value in options.items() if value is not None}
    agent = _parsed(settings) | ({"preset": preset} if preset else {})
    if encoder:
        agent = merged(agent, {"policy_kwargs": {"encoder_class": encoder}})
    changes = merged(changes, {"agent": agent, "split": split, "reading": reading})
    try:
        model = train(out, changes, resume, device, tensorboard, checkpoint_seconds, best)
    except Interrupted as interrupt:
        model = interrupt.result
    print(f"saved {out} after {model.num_timesteps:,} steps")
    figures = model.notes["validation"]
    step = "" if figures["best_timesteps"] is None else f", at step {figures['best_timesteps']:,}"
    print(f"the best is {best}: {figures['best_colors']:.3f} colors on {figures['graphs']} validation graphs{step}")
    if model.interrupted:
        LOG.warning("add --resume to continue")
        raise typer.Exit(INTERRUPTED)


def _report(training: Callable[[], int], out: Path, unit: str) -> None:
    """Run a training that returns how far it came, and say so."""
    try:
        print(f"saved {out} after {training():,} {unit}")
    except Interrupted as interrupt:
        print(f"saved {out} after {interrupt.result:,} {unit}")
        LOG.warning("add --resume to continue")
        raise typer.Exit(INTERRUPTED) from None


def _parsed(settings: list[str] | None) -> dict[str, Any]:
    try:
        return tomllib.loads("\n".join(map(_with_quotes, settings or ())))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"--set takes name=value in TOML, with text in quotes: {error}") from None


def _with_quotes(setting: str) -> str:
    """Quote a value that is a bare word, since the shell takes off the quotes that TOML wants around it."""
    return re.sub(r"^([\w.]+)=(?!(?:true|false|inf|nan)$)([A-Za-z][\w.:]*)$", r'\1="\2"', setting)
