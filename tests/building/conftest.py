import shutil

import pytest
from tools import EXAMPLES


@pytest.fixture
def quiz(here):
    """The docs' example, with two series loaded and a third in `later`."""
    shutil.copytree(EXAMPLES / "quiz", here, dirs_exist_ok=True)
    return here


@pytest.fixture(params=["polars", "spark"])
def engine(request):
    """The name of each engine."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param
