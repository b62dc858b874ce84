"""The desk, which is installed inside `hydro_tasks` but checked where it lies."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from desk import launch
else:
    from hydro_tasks.desk import launch

__all__ = ["launch"]
