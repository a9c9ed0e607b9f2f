"""The names that a step's cells find already defined, declared here for ruff and mypy.

Each file beside this one is a notebook. Its docstring is the title cell, and `# %%` starts each other cell. What it
imports from lakewash is copied into the notebook, and the files themselves are never imported.

`# %% [markdown]` and `# %% [fix]` start prose. A `[planned]` cell is only for notebooks that carry the plan's formats,
and a `[detecting]` cell is only for the others. An `[assumed]` cell is only for a plan that assumes a date order.
"""

from pyspark.sql import DataFrame, SparkSession

from lakewash.runtime.run import NotebookRun

# From Fabric.
spark: SparkSession

def display(rows: DataFrame) -> None: ...

# Started before the step's first cell.
run: NotebookRun

# From the parameters cell.
KEY_COLUMNS: list[str]
NUMERIC_COLUMNS: list[str]
DATE_COLUMNS: list[str]
DNI_COLUMNS: list[str]
EMAIL_COLUMNS: list[str]
PHONE_COLUMNS: list[str]
KEEP_AS_TEXT: dict[str, str]
FORMATS: dict[str, str]
MAX_REPEATS: float
IQR_MULTIPLIER: float
EXPECTED_DATE_FORMAT: str
APPLY_FIX: bool
RESTART: bool
UNMASK: bool

# The rules as SQL, from notebooks/step_rules.py.
READINGS: dict[str, dict[str, str]]
MISFITS: dict[str, dict[str, str]]
ASSUMED: dict[str, str]
TIDY: dict[str, str]
MARKERS: dict[str, str]
REPEATS: dict[str, str]
NUMBER_SHAPE: dict[str, str]
PLAIN_NUMBERS: dict[str, str]
OUTLIERS: dict[str, str]
DATE_SHAPE: dict[str, str]
READ_FIELDS: dict[str, str]
UNLIKELY_DATES: dict[str, str]
SPANISH_ID: dict[str, str]
EMAIL: dict[str, str]
PHONE: dict[str, str]
