"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Make a failed import name the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f'{error.name} is not installed: run pip install ".[{extra}]" in the gym-gcp folder'
        raise ModuleNotFoundError(message, name=error.name) from error
