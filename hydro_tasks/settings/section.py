"""What every section of the settings has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of `wellwatch.toml`. The docstring under each field becomes its comment there."""

    # A misspelt key must be an error, not a default that silently stays in force.
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )
