import os
import shutil

import pytest
from engines import make_engine
from hypothesis import HealthCheck, settings
from notebook_host import QUICK_START, UNCOMPILED, Host, local_spark

os.environ["LAKEWASH_PROGRESS"] = "off"
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

TESTS_OF_LOADS = ("building", "commands", "fabric", "faults", "matching", "merging", "storage")


@pytest.fixture(scope="session")
def java():
    if not (shutil.which("java") or os.environ.get("JAVA_HOME") or os.environ.get("CI")):
        pytest.skip("Spark needs Java")


@pytest.fixture(scope="session")
def spark(java, tmp_path_factory):
    session = local_spark(tmp_path_factory.mktemp("warehouse"), **QUICK_START)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def host(java, tmp_path_factory):
    """One Spark session runs the tests' notebooks, so each test has tables of its own."""
    with Host(tmp_path_factory.mktemp("lakehouse")) as started:
        yield started


@pytest.fixture(autouse=True)
def _uncompiled_loads(request):
    """Tests of loads spare Spark's compiler. Those of values and plans do not, since compiled code can differ."""
    uses_session = "spark" in request.fixturenames or _engine_of(request.node) == "spark"
    if not (uses_session and request.path.parent.name in TESTS_OF_LOADS):
        yield
        return
    conf = request.getfixturevalue("spark").conf
    for name, value in UNCOMPILED.items():
        conf.set(name, value)
    yield
    for name in UNCOMPILED:
        conf.unset(name)


def _engine_of(item):
    return str(item.callspec.params.get("engine")) if hasattr(item, "callspec") else ""


def pytest_collection_modifyitems(items):
    """`-m spark` selects the tests that need Java."""
    for item in items:
        if "java" in item.fixturenames or _engine_of(item).startswith("spark"):
            item.add_marker("spark")


@pytest.fixture(params=["spark"])
def spark_engine(request, spark, tmp_path):
    return make_engine(request, tmp_path)


@pytest.fixture(params=["polars", "spark"])
def engine(request, tmp_path):
    """Runs a test on Polars and on Spark."""
    return make_engine(request, tmp_path)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) and not os.environ.get("CI"):
        pytest.skip("The pages are tested in Chromium, which is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    """A laptop's browser tab. An error in a page's script fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
    assert errors == []


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
