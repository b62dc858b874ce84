"""Columns of text. A rule is applied once for each distinct text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydro_tasks.catalog.words import means
from hydro_tasks.intake.cells.grids import Codes
from hydro_tasks.intake.context import Context

Texts = NDArray[np.object_]
_LONGEST_NAME = 200


def each_text(codes: Codes, rule: Callable[[str], Any], context: Context) -> Texts:
    """What `rule` gives for each cell's text."""
    positions, distinct = pd.factorize(codes)
    answers = np.empty(len(distinct), dtype=object)
    answers[:] = [rule(text) for text in context.contents.texts[distinct]]
    return answers[positions]


def tidy(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_NAME]


def label(text: str) -> str:
    """A cell's text, or nothing where it only says that it has none."""
    return "" if means(text[:100], "missing") else tidy(text)


def joined(first: Texts, second: Texts, between: str) -> Texts:
    both = (first != "") & (second != "")
    texts = np.where(first != "", first, second)
    texts[both] = first[both] + between + second[both]
    return texts
