import shutil

import pytest
from argon2 import PasswordHasher

from hydro_tasks.workspace import accounts
from tests.desk import rig, valley
from tests.network import Network


@pytest.fixture(scope="session", autouse=True)
def quick_hashes():
    """The real algorithm, at a fraction of its usual cost."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(accounts, "_HASHER", PasswordHasher(1, 64, 1))
        yield


@pytest.fixture(scope="session")
def copy_of_valley(tmp_path_factory):
    first = valley.lay_out(tmp_path_factory.mktemp("valley"))

    def copied():
        root = shutil.copytree(first.root, tmp_path_factory.mktemp("desk") / "valley")
        return Network(root, None, first.files)

    return copied


@pytest.fixture
def network(copy_of_valley):
    return copy_of_valley()


@pytest.fixture
def desk(network):
    with rig.desk_of(network.project) as opened:
        yield opened
