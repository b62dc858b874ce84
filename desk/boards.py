"""Keeps a board for each set of groups and language that is in use."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import RLock

from cachetools import TTLCache

from hydro_tasks.records.review import Groups
from hydro_tasks.workspace.views import View

from .board import Board
from .wording import language

# A board that is built faster than this is waited for. Until a slower one is, the last is shown.
_QUICK_S, _LONGEST_WAIT_S = 4, 8
_MOST_KEPT, _KEPT_S = 24, 7 * 86400
Key = tuple[Groups, str | None]


@dataclass
class _Place:
    board: Board | None = None
    building: Future[Board] | None = None
    view_number: int = 0  # of what is being built


class Boards:
    def __init__(self) -> None:
        self._pool, self._lock = ThreadPoolExecutor(1), RLock()
        self._places = TTLCache[Key, _Place](_MOST_KEPT, _KEPT_S)

    def _renewing(self, place: _Place, view: View, key: Key) -> Future[Board]:
        """One at a time for each place, however fast the project changes."""
        groups, code = key
        with self._lock:
            if place.building and place.building.done() and not place.building.exception():
                place.board = place.building.result()
            if not place.building or (place.building.done() and place.view_number < view.number):
                place.view_number = view.number
                place.building = self._pool.submit(
                    lambda: Board(view, groups, language(view, code))
                )
            return place.building

    def of(self, view: View, key: Key) -> Board | None:
        """The view's own or, if that takes long, an earlier one. None until there is a first."""
        with self._lock:
            place = self._places[key] = self._places.get(key) or _Place()
        building = self._renewing(place, view, key)
        for _ in range(2):  # The first may be of an earlier view.
            if place.board and (
                place.board.view_number >= view.number or place.board.built_in_s > _QUICK_S
            ):
                break
            if not wait([building], _LONGEST_WAIT_S).done:
                break
            building = self._renewing(place, view, key)
        if building.done():
            return building.result()
        return place.board

    def renew(self, view: View) -> None:
        """So that whoever comes next finds theirs ready."""
        with self._lock:
            for key, place in list(self._places.items()):
                self._renewing(place, view, key)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
