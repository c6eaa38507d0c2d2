"""What several commands share."""

import logging
from typing import Annotated

from typer import Option

INTERRUPTED = 130
LOG = logging.getLogger("gym_gcp")

Seed = Annotated[int, Option(min=0, help="For every random choice.")]
TimeLimit = Annotated[float | None, Option(min=0, help="Seconds for each search.")]
MaxChecks = Annotated[int | None, Option(min=0, help="Constraint checks for each search; reproducible.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
