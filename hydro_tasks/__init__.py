"""Water quality monitoring. For notebooks: `inspect`, `read`, `check` and `indices`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hydro_tasks.notebook import UserError, check, indices, inspect, read

__all__ = ["UserError", "check", "indices", "inspect", "read"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a command does not pay for pandas unless it needs it.
    if name not in __all__:
        raise AttributeError(name)
    from hydro_tasks import notebook

    return getattr(notebook, name)
