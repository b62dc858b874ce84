import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.long
def test_a_short_version_of_the_fault_script():
    options = ["--kills", "1", "--full-disks", "1", "--drops", "0"]
    command = [sys.executable, "-m", "benchmarks.faults", *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count(": whole") == 2
