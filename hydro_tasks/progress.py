"""Progress bars on standard error, drawn only where a person is watching."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield `items` under a bar that vanishes when they run out."""
    return track(
        items, description, total, console=console, transient=True, disable=not console.is_terminal
    )
