"""Settings of the models that every run retrains, and of the two studies."""

from typing import Literal, get_args

from pydantic import Field

from hydro_tasks.settings.section import Section

IndexModel = Literal["xgboost", "gradient_boosting", "random_forest", "knn", "svr", "linear"]
TreeModel = Literal["tree", "tree_leak_free"]
AlkalinityUnit = Literal["mg/L", "french"]

INDEX_MODELS: tuple[IndexModel, ...] = get_args(IndexModel)
TREE_MODELS: tuple[TreeModel, ...] = get_args(TreeModel)


class ModelSettings(Section):
    """The models. Every run retrains those whose data has changed, at a bounded cost."""

    scheduled: tuple[IndexModel | TreeModel, ...] = (*INDEX_MODELS, "tree_leak_free")
    """The models that a run trains; [] for none. "tree" is the tree that may see bicarbonate."""

    max_samples: int = Field(default=2000, ge=100)
    """A run learns from the latest samples, up to this many."""

    tuning_samples: int = Field(default=200, ge=30)
    """A run chooses each fold's inputs and settings on at most this many of its samples."""

    held_out_campaigns: int = Field(default=4, ge=2)
    """A run holds out this many of the latest campaigns, each in turn."""

    well_groups: int = Field(default=3, ge=2)
    """A run parts the wells into this many groups, and holds out each in turn."""

    deadline_minutes: float = Field(default=20, gt=0)
    """After this long, a run stops training and reports without the unfinished models."""

    workers: int = Field(default=0, ge=0)
    """How many processes train at once; 0 for one on each core."""

    dask_address: str = Field(default="", examples=["tcp://dask.example.org:8786"])
    """The scheduler of a Dask cluster to train on. Its workers need the same Wellwatch."""

    alkalinity_unit: AlkalinityUnit = "mg/L"
    """The alkalinity study's unit: "mg/L" (as CaCO3) or "french" (degrees)."""
