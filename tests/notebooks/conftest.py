import pytest
from notebook_host import Host


@pytest.fixture(scope="session")
def host(java, tmp_path_factory):
    """One Spark session runs all these tests' notebooks, so each test has tables of its own."""
    with Host(tmp_path_factory.mktemp("lakehouse")) as started:
        yield started
