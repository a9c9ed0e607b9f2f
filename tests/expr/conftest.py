"""ANSI mode changes casts, arithmetic and date parsing, so the operations are tested with it off and on."""

import pytest
from engines import make_engine


@pytest.fixture(params=["spark", "spark-other-ansi"])
def spark_engine(request, spark, tmp_path):
    return make_engine(request, tmp_path)


@pytest.fixture(params=["polars", "spark", "spark-other-ansi"])
def engine(request, tmp_path):
    return make_engine(request, tmp_path)
