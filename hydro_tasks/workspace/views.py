"""The project as many readers see it at once: held open, and never waiting for a writer."""

import time
import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from hydro_tasks.catalog.words import site_key
from hydro_tasks.pipeline import liveness
from hydro_tasks.pipeline.catalogs import catalog_of
from hydro_tasks.pipeline.loading import refused
from hydro_tasks.pipeline.stages import JUDGING, are_current
from hydro_tasks.pipeline.staleness import digest
from hydro_tasks.records.errors import NotFound, UserError
from hydro_tasks.records.phrases import phrase
from hydro_tasks.records.review import Groups, Seen, Site
from hydro_tasks.settings.project import SETTINGS_FILE, Project
from hydro_tasks.store import snapshots
from hydro_tasks.store import views as stored
from hydro_tasks.store.database import Store
from hydro_tasks.store.discretion import Discretion
from hydro_tasks.workspace.access import has_writer, reading, writing

Kept = TypeVar("Kept")
_NUMBERS, _SURE_EVERY_S = count(1), 1


class View:
    """One state of a project. Whatever is worked out from it holds for as long as it lives."""

    def __init__(self, project: Project) -> None:
        self.project, self.catalog, self.number = project, catalog_of(project), next(_NUMBERS)
        opened = ExitStack()
        weakref.finalize(self, opened.close)
        store = opened.enter_context(reading(project))
        self._open_cursor = store.cursors()
        self.is_judged = not project.database.exists() or are_current(JUDGING, store, project)
        self.seen: Seen = stored.seen(store)
        self.settings_changed_at = (project.root / SETTINGS_FILE).stat().st_mtime
        self.refused = refused.waiting_names(project)
        self.fingerprint = digest(
            stored.fingerprint(store, [s.name for s in JUDGING]), self.refused
        )
        self._kept: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = defaultdict(Lock)

    @contextmanager
    def store(self) -> Iterator[Store]:
        """For one thread."""
        with self._open_cursor() as store:
            yield store

    def kept(self, key: Hashable, build: Callable[[], Kept]) -> Kept:
        """What `build` gives, which is called once for each key."""
        with self._locks[key]:
            if key not in self._kept:
                self._kept[key] = build()
        found: Kept = self._kept[key]
        return found

    def asked(self, query: Callable[[Store], Kept]) -> Kept:
        def ask() -> Kept:
            with self.store() as store:
                return query(store)

        return self.kept(query, ask)

    def sites(self, groups: Groups) -> dict[str, Site]:
        """Those of these groups, or else all, by their labels."""
        wanted = {group.lower() for group in groups}
        return self.kept(
            ("sites", groups),
            lambda: {
                site.site: site
                for site in self.asked(stored.sites)
                if not groups or site.site_group.lower() in wanted
            },
        )

    def groups(self) -> list[str]:
        def names() -> list[str]:
            spelt = {site.site_group.lower(): site.site_group for site in self.sites(()).values()}
            return sorted(filter(None, spelt.values()))

        return self.kept("groups", names)

    def site_with_id(self, site_id: str, groups: Groups) -> Site:
        """The id may be one that a merger took away. Another group's site is as good as none."""
        if site := self.sites(groups).get(self.asked(stored.labels_by_id).get(site_id, "")):
            return site
        raise NotFound

    def site_called(self, name: str, groups: Groups) -> Site:
        sites = self.sites(groups)
        if name in sites:
            return sites[name]
        wanted = site_key(name)
        found = [site for label, site in sites.items() if site_key(label) == wanted]
        if len(found) != 1:
            raise UserError(phrase("decision.no_site", name=name))
        return found[0]

    def discretion(self, groups: Groups) -> Discretion:
        def of_groups() -> Discretion:
            with self.store() as store:
                return Discretion(store, self.sites(groups))

        return self.kept(("discretion", groups), of_groups)


def _own_files(root: Path) -> tuple[object, ...]:
    """Changes with what people keep beside the store."""
    paths = [root / SETTINGS_FILE]
    paths += [
        p for name in ("catalog", "translations", "expectations") for p in root.glob(f"{name}/**/*")
    ]
    return tuple((path, (state := path.stat()).st_mtime_ns, state.st_size) for path in paths)


class Views:
    """Gives the latest view. While a run writes, that is the last one in which all is judged."""

    def __init__(self, root: Path) -> None:
        self._root, self._lock = root, Lock()
        self._files = _own_files(root)
        if not has_writer(project := Project.load(root)):
            with writing(project):  # Or each reader would build what is stale in a copy of its own.
                pass
        self._view = View(project)
        self._stamp: object = None
        self._last_glance: list[object] = []
        names = (SETTINGS_FILE, project.database.name, ".snapshots", "refused", "catalog")
        self._glanced_at = [root / name for name in names]
        self.fault: str | None = None  # why the view may be out of date

    @property
    def last(self) -> View:
        """With no look for a newer one."""
        return self._view

    def _renew(self) -> None:
        project, files = self._view.project, _own_files(self._root)
        snapshot, is_written = snapshots.newest(project.database), has_writer(project)
        written = (
            None
            if is_written or not project.database.exists()
            else snapshots.stamp(project.database)
        )
        stamp = (snapshot, written, refused.waiting_names(project), files)
        if stamp == self._stamp or (is_written and snapshot is None):
            return
        view = View(Project.load(self._root))
        self._stamp, self.fault = stamp, None
        if view.is_judged and (view.fingerprint, files) != (self._view.fingerprint, self._files):
            self._view, self._files = view, files

    def _glance(self) -> list[object]:
        """Changes with nearly all that can, at a tenth of the cost of making sure."""
        times: list[object] = [time.monotonic() // _SURE_EVERY_S]
        for path in self._glanced_at:
            with suppress(OSError):
                times.append(path.stat().st_mtime_ns)
        return times

    def current(self, waits: bool = False) -> View:
        """Unless it `waits`, a reader does not queue behind another while a run is under way."""
        if (glance := self._glance()) == self._last_glance and not waits:
            return self._view
        if not self._lock.acquire(blocking=False):
            if not waits and liveness.is_running(self._view.project):
                return self._view
            self._lock.acquire()
        try:
            self._renew()
            self._last_glance = glance
        except (UserError, OSError) as error:
            self._stamp, self._last_glance, self.fault = None, [], str(error)
        finally:
            self._lock.release()
        return self._view
