"""A file on its way in: its grid, its questions, what it would come to, and its load."""

from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import UploadFile
from starlette.responses import Response

from hydro_tasks.catalog.units import BASES, QUANTITY_OF, Unit
from hydro_tasks.intake.limits import MAX_FILE_MB
from hydro_tasks.pipeline.loading import inbox
from hydro_tasks.records.delivery import Options
from hydro_tasks.records.people import Role
from hydro_tasks.store.views import file_ids_by_digest, files
from hydro_tasks.workspace import uploads
from hydro_tasks.workspace.trials import Trial, trial
from hydro_tasks.workspace.uploads import Upload

from .. import proposals
from ..routing import MOST_FORM_BYTES, get, post
from ..visit import Done, Visit
from .today import run_values

_OPTIONS = TypeAdapter(Options)


def _own(visit: Visit) -> Upload:
    return uploads.upload(
        visit.view.project, visit.request.path_params["upload"], visit.person.name
    )


def _trial(visit: Visit, one: Upload) -> Trial:
    view, groups = visit.view, visit.groups
    return visit.slowly(
        ("trial", one.id, one.options),
        lambda: trial(view, uploads.files_of(view.project, one), one.options, groups),
    )


@get("/deliver", Role.EDITOR)
def deliveries(visit: Visit) -> Response:
    view, is_in_charge = visit.view, not visit.groups
    loaded, foot = visit.paged(view.asked(files) if is_in_charge else [])
    return visit.page(
        "deliver",
        uploads=uploads.uploads_of(view.project, visit.person.name),
        refused=view.refused if is_in_charge else [],
        in_inbox=[inbox.shown_name(e.path) for e in inbox.entries(view.project) if is_in_charge],
        loaded=loaded,
        foot=foot,
        most_mb=MAX_FILE_MB,
    )


@post(
    "/deliver",
    Role.EDITOR,
    most_files=uploads.MOST_WAITING,
    most_bytes=MAX_FILE_MB * 10**6 + MOST_FORM_BYTES,
)
def receive(visit: Visit) -> Done:
    assert visit.form is not None
    sent = [
        (f.filename, f.file)
        for f in visit.form.getlist("file")
        if isinstance(f, UploadFile) and f.filename
    ]
    if not sent:
        raise visit.fault("no_file")
    first, *others = uploads.receive(visit.view.project, visit.person.name, sent)
    if others:
        return visit.done("/deliver", "several_files", n=len(others) + 1)
    return Done(f"/deliver/{first.id}")


def _progress(visit: Visit, one: Upload) -> Response:
    # The run is looked at first, so that one which ends just now is not taken for a refusal.
    values, views = run_values(visit), visit.desk.views
    view = views.current(waits=not values["run"])
    is_waiting = (view.project.root / "inbox" / one.names[0]).exists()
    is_loaded = one.sha256 in view.asked(file_ids_by_digest) and not is_waiting
    return visit.page(
        "loading",
        refresh_s=2 if values["run"] else 0,
        upload=one,
        state="loaded" if is_loaded else "waiting" if is_waiting or values["run"] else "refused",
        **values,
    )


def _are_files_ahead(visit: Visit) -> bool:
    run = visit.desk.last_run()
    is_loading = run and run.outcome == "running" and run.step in ("read", "judge")
    return bool(is_loading or inbox.entries(visit.view.project))


@get("/deliver/{upload}", Role.EDITOR)
def look(visit: Visit) -> Response:
    if (one := _own(visit)).sent_at:
        return _progress(visit, one)
    tried, t = _trial(visit, one), visit.t
    return visit.page(
        "upload",
        upload=one,
        trial=tried,
        others_first=not visit.groups and _are_files_ahead(visit),
        shown=proposals.Shown(t, tried, visit.view.sites(visit.groups)),
        as_json=lambda options: _OPTIONS.dump_json(options).decode(),
        meanings=visit.view.kept(("meanings", t.code), lambda: proposals.meanings(t)),
        units=list(QUANTITY_OF),
        bases=list(BASES),
    )


def _given(visit: Visit) -> Options:
    """An answer that was offered, or one that was put together."""
    if chosen := visit.exact("answer"):
        try:
            return _OPTIONS.validate_json(chosen)
        except ValidationError:
            raise visit.fault("unreadable") from None
    maps = []
    if header := visit.exact("header"):
        unit = str(Unit(visit.text("unit"), visit.text("basis")))
        if not visit.text("meaning") or (unit and not visit.text("unit")):
            raise visit.fault("no_meaning")
        maps.append(f"{header}={visit.text('meaning')}" + (f":{unit}" if unit else ""))
    names = ("campaign", "date_order", "decimal_mark", "crs")
    return Options(maps=tuple(maps), **{name: visit.text(name) or None for name in names})


def _unsent(visit: Visit) -> Upload:
    if (one := _own(visit)).sent_at:
        raise visit.fault("sent_already")
    return one


@post("/deliver/{upload}/answer", Role.EDITOR)
def answer(visit: Visit) -> Done:
    uploads.answer(visit.view.project, one := _unsent(visit), _given(visit))
    return Done(f"/deliver/{one.id}")


@post("/deliver/{upload}/take-back", Role.EDITOR)
def take_back(visit: Visit) -> Done:
    uploads.take_back(visit.view.project, one := _unsent(visit), _given(visit))
    return Done(f"/deliver/{one.id}")


@post("/deliver/{upload}/load", Role.EDITOR)
def load(visit: Visit) -> Done:
    """Only what was looked at is loaded: the file with these very answers."""
    if not (one := _own(visit)).sent_at:
        if _given(visit) != one.options or _trial(visit, one).verdict != "ready":
            raise visit.fault("not_ready")
        uploads.send(visit.view.project, one)
        visit.desk.runner.request()
    return Done(f"/deliver/{one.id}")


@post("/deliver/{upload}/hand-over", Role.EDITOR)
def hand_over(visit: Visit) -> Done:
    uploads.hand_over(visit.view.project, one := _unsent(visit))
    visit.desk.runner.request()
    return visit.done("/deliver", "handed_over", file=one.names[0])


@post("/deliver/{upload}/discard", Role.EDITOR)
def discard(visit: Visit) -> Done:
    uploads.discard(visit.view.project, one := _own(visit))
    return visit.done("/deliver", "discarded", file=one.names[0])
