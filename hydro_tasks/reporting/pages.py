"""Renders the Jinja2 templates of `reports/`. Whatever goes into an HTML template is escaped."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from hydro_tasks.reporting.language import Language


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(str(files("hydro_tasks.reports"))),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.globals.update(zip=zip, map=map)
    return environment


def render(template: str, language: Language | None = None, /, **values: object) -> str:
    """Fill a template. It also gets the language as `t`, and `number(value, decimals)`."""
    t = language or Language()
    return _environment().get_template(template).render(t=t, number=t.number, **values)
