"""The ``gym-gcp`` command. Results go to stdout, progress and errors to stderr."""

import gc
import logging
import sys
import warnings

import typer

from gym_gcp._numba.cache import cache_root
from gym_gcp._numba.internals import listen
from gym_gcp.cli.bench import bench_command, report_command
from gym_gcp.cli.cliques import cliques_command
from gym_gcp.cli.color import color_command
from gym_gcp.cli.options import LOG
from gym_gcp.cli.reading import advising_flags
from gym_gcp.cli.speed import speed_command
from gym_gcp.cli.train import train_command
from gym_gcp.cli.tune import tune_command
from gym_gcp.registry import allow_local_methods

app = typer.Typer(
    help="Reinforcement learning for graph coloring.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.command("color")(advising_flags(color_command))
app.command("train")(advising_flags(train_command))
app.command("tune")(advising_flags(tune_command))
app.command("bench")(advising_flags(bench_command))
app.command("cliques")(cliques_command)
app.command("report")(report_command)
app.command("speed")(speed_command)


class _CompileNotice:
    shown = False

    def __call__(self, _: object) -> None:
        if not self.shown:
            self.shown = True
            LOG.warning("compiling kernels for this machine%s", "; later runs reuse them" if cache_root() else "")


def main() -> None:
    gc.set_threshold(100_000)  # imports make a million lasting objects, which the default would scan again and again
    logging.basicConfig(format="%(message)s")
    warnings.showwarning = lambda message, *_, **__: LOG.warning("%s", message)
    listen("numba:compile", _CompileNotice())
    allow_local_methods()
    try:
        app(prog_name="gym-gcp")
    except (ValueError, OSError, MemoryError, ModuleNotFoundError, FloatingPointError) as error:
        sys.exit(f"error: {str(error) or type(error).__name__}")
    finally:
        if "triton" not in sys.modules:  # it comes with PyTorch's CUDA build, and reports frozen objects as leaks
            gc.freeze()  # so that they are not scanned once more at exit
