"""The options that choose a data set's split. Every command has the same ones, so that all see the same parts."""

from typing import Annotated, Any

from typer import Option

from gym_gcp.graphs.splitting import DEFAULT_SHARE

ValidationShare = Annotated[
    float | None,
    Option("--validation", min=0, max=1, help=f"The share of a data set for validation. [default: {DEFAULT_SHARE}]"),
]
TestShare = Annotated[
    float | None,
    Option("--test", min=0, max=1, help=f"The share of a data set for the final test. [default: {DEFAULT_SHARE}]"),
]
SplitSeed = Annotated[int | None, Option("--split-seed", min=0, help="The seed of a data set's split. [default: 0]")]


def given_split(validation: float | None, test: float | None, seed: int | None) -> dict[str, Any]:
    """Return the options that were given, as arguments of `GraphSet.split` and `GraphSet.part`."""
    options = {"validation": validation, "test": test, "seed": seed}
    return {name: value for name, value in options.items() if value is not None}
