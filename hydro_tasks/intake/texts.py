"""Applies a rule to a column of cells, once for each distinct text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydro_tasks.intake.context import Context
from hydro_tasks.intake.grids import Codes


def each_text(codes: Codes, rule: Callable[[str], Any], context: Context) -> NDArray[np.object_]:
    """What `rule` gives for each cell's text."""
    positions, distinct = pd.factorize(codes)
    answers = np.empty(len(distinct), dtype=object)
    answers[:] = [rule(text) for text in context.contents.texts[distinct]]
    return answers[positions]
