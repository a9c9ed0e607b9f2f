"""The same small table on either engine, with results as Polars frames."""

import uuid

import polars as pl

from lakewash.engines.polars import PolarsTable
from lakewash.engines.table import Selection


class Engine:
    def evaluate(self, frame, build):
        """`build` takes the frame's columns and gives an expression or a dict of them; rows keep their order."""
        table = self.table(frame.with_row_index("position").cast({"position": pl.Int64}))
        built = build(*(table.columns[name] for name in frame.columns))
        named = built if isinstance(built, dict) else {"value": built}
        query = [Selection({"position": table.columns["position"], **named})]
        result = self.collect(table.run({"result": query})["result"]).sort("position").drop("position")
        assert result.schema == {name: one.type.polars for name, one in named.items()}
        return result if isinstance(built, dict) else result["value"].to_list()


class Polars(Engine):
    def frame(self, frame):
        return frame.lazy()

    def table(self, frame):
        return PolarsTable(frame.lazy())

    def collect(self, frame):
        return frame.lazy().collect()


class Spark(Engine):
    def __init__(self, session, folder):
        self.session, self.folder = session, folder

    def frame(self, frame):
        path = self.folder / f"{uuid.uuid4()}.parquet"
        frame.write_parquet(path, metadata={"org.apache.spark.version": "3.5.0"})
        return self.session.read.parquet(str(path))

    def table(self, frame):
        from lakewash.engines.spark import SparkTable

        return SparkTable(self.frame(frame))

    def collect(self, frame):
        import pyarrow as pa
        from pyspark.sql.pandas.types import to_arrow_schema

        batches = frame._collect_as_arrow()
        result = pl.from_arrow(pa.Table.from_batches(batches, None if batches else to_arrow_schema(frame.schema)))
        return result.with_columns(pl.col(pl.Datetime).dt.convert_time_zone("UTC"))


def make_engine(request, tmp_path):
    """The engine that a test's parameter names.

    Plain `spark` has its version's default ANSI mode: off in Spark 3.5 and on in Spark 4. CI runs both versions.
    """
    if request.param == "polars":
        return Polars()
    spark = request.getfixturevalue("spark")
    ansi = not spark.version.startswith("3.")
    spark.conf.set("spark.sql.ansi.enabled", not ansi if request.param == "spark-other-ansi" else ansi)
    return Spark(spark, tmp_path)
