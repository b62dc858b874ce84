import pytest

from tests.service import rig
from tests.smtp import smtp_server


@pytest.fixture
def mailbox():
    with smtp_server() as box:
        yield box


@pytest.fixture
def project(tmp_path, mailbox):
    return rig.configure(tmp_path / "project", mailbox)
