"""The style sheet and the scripts, which are the report's with a few more."""

from functools import cache

from starlette.responses import Response

from hydro_tasks.reporting.pages import render

from ..routing import get
from ..visit import Visit, required

_ASSETS = {
    "desk.css": (
        "styles.css",
        "campaign/report.css",
        "campaign/map.css",
        "campaign/well.css",
        "desk/desk.css",
    ),
    "desk.js": ("desk/desk.js",),
    "well.js": ("campaign/well.js",),
    "map.js": ("campaign/choices.js", "campaign/map.js"),
}


@cache
def _joined(parts: tuple[str, ...]) -> str:
    return "\n".join(map(render, parts))


@get("/static/{name}", None)
def asset(visit: Visit) -> Response:
    name = visit.request.path_params["name"]
    kind = "text/css" if name.endswith(".css") else "text/javascript"
    return Response(
        _joined(required(_ASSETS.get(name))), 200, {"Cache-Control": "max-age=600"}, kind
    )
