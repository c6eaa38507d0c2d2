"""``gym-gcp tune``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from gym_gcp._utils.interrupts import Interrupted
from gym_gcp.cli.options import INTERRUPTED, Device
from gym_gcp.cli.reading import Columns, Comments, Encoding, Format, Header, Index, Separator, reading_options
from gym_gcp.cli.splits import SplitSeed, TestShare, ValidationShare, given_split


def tune_command(
    graphs: Annotated[list[str], Argument(help="Folders of graph files, quoted globs, files or specs.")],
    out: Annotated[Path, Option(help="Where the best weights so far are kept.")] = Path("tuned.safetensors"),
    model: Annotated[Path | None, Option(help="The model to start from. [default: the shipped policy]")] = None,
    time_limit: Annotated[float, Option(min=0, help="Seconds of training.")] = 600,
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
    seed: Annotated[int, Option(min=0, help="The seed of the training.")] = 0,
    encoder: Annotated[str | None, Option(help="The model's own network, as module:Class.")] = None,
    device: Device = "auto",
) -> None:
    """Fine-tune the learned policy on your graphs, and keep the weights that do best on some that are held back."""
    from gym_gcp.agents.tuning.tuning import tune

    status = 0
    try:
        result = tune(
            graphs,
            out,
            model=model,
            time_limit=time_limit,
            split=given_split(validation, test, split_seed),
            reading=reading_options(format, columns, separator, header, encoding, index, comments),
            seed=seed,
            encoder_class=encoder,
            device=device,
        )
    except Interrupted as interrupt:
        result, status = interrupt.result, INTERRUPTED
    print(
        f"saved {out}: {result.after:.3f} colors on {result.validation_graphs} validation graphs, "
        f"from {result.before:.3f}, after training on {result.training_graphs} others"
    )
    raise Exit(status)
