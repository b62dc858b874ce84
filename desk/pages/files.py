"""Files that were refused, and files that are loaded."""

from pathlib import Path

from starlette.responses import FileResponse, Response

from hydro_tasks.pipeline.loading import refused
from hydro_tasks.records.people import Role
from hydro_tasks.records.phrases import phrase
from hydro_tasks.records.review import Row
from hydro_tasks.store.views import files
from hydro_tasks.workspace import commands, review, uploads

from ..deciding import decide
from ..routing import get, post
from ..visit import Done, Visit, required


def download(path: Path, name: str) -> Response:
    """To be saved, and never shown: a delivered file could hold anything."""
    headers = {"Content-Security-Policy": "sandbox; default-src 'none'"}
    return FileResponse(path, 200, headers, "application/octet-stream", filename=name)


def _refused(visit: Visit) -> Path:
    return uploads.refused_file(visit.view.project, visit.exact("name"))


@get("/refused/download", Role.EDITOR, all_groups=True)
def download_refused(visit: Visit) -> Response:
    return download(_refused(visit), visit.exact("name"))


@post("/refused/mend", Role.EDITOR, all_groups=True)
def mend(visit: Visit) -> Done:
    one = uploads.take_up(visit.view.project, visit.person.name, _refused(visit))
    return Done(f"/deliver/{one.id}")


@post("/refused/set-aside", Role.EDITOR, all_groups=True)
def set_aside(visit: Visit) -> Done:
    if not (reason := visit.text("reason")):
        raise visit.fault("no_reason")
    why = phrase("upload.set_aside", name=visit.person.name, reason=reason)
    refused.set_aside(visit.view.project, _refused(visit), why)
    return visit.done("/deliver", "set_aside", file=visit.exact("name"))


def _loaded(visit: Visit) -> Row:
    wanted = visit.request.path_params["file_id"]
    return required(next((f for f in visit.view.asked(files) if f["file_id"] == wanted), None))


def _archived(visit: Visit, file: Row) -> Path:
    path: Path = visit.view.project.root / "archive" / file["archived_as"] / file["file"]
    return required(path if path.is_file() else None)


@get("/files/{file_id:int}", Role.EDITOR, all_groups=True)
def loaded_file(visit: Visit) -> Response:
    file = _loaded(visit)
    findings = [f for f in review.column_findings(visit.view, ()) if f.file == file["file"]]
    return visit.page("file", file=file, findings=findings)


@get("/files/{file_id:int}/download", Role.EDITOR, all_groups=True)
def download_loaded(visit: Visit) -> Response:
    file = _loaded(visit)
    return download(_archived(visit, file), file["file"])


@post("/files/{file_id:int}/read-again", Role.EDITOR, all_groups=True)
def read_again(visit: Visit) -> Done:
    one = uploads.take_up(visit.view.project, visit.person.name, _archived(visit, _loaded(visit)))
    return Done(f"/deliver/{one.id}")


@post("/files/{file_id:int}/decide", Role.EDITOR, all_groups=True)
def decide_on_file(visit: Visit) -> Done:
    file, action = _loaded(visit), visit.text("action")
    number = str(file["file_id"])
    command = {
        "withdraw": commands.Withdraw(number),
        "reinstate": commands.Withdraw(number, undo=True),
        "swap": commands.SwapColumns(number, visit.exact("header"), visit.exact("other_header")),
    }.get(action)
    notice = decide(visit, [required(command)], file["file"], files=[file["file"]])
    return Done(f"/files/{number}", notice)
