"""Real files that live beside the checkout, and may not be copied into it."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(pattern):
    """The files that match, in order. Skips the test where there are none."""
    paths = sorted(SHARED.glob(pattern))
    if not paths:
        pytest.skip(f"../shared/{pattern} is absent: it is not ours to redistribute")
    return paths
