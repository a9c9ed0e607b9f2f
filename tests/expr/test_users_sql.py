from datetime import date
from decimal import Decimal as D

import polars as pl
import pytest

from lakewash import expr as ex
from lakewash.expr.sql import Translation

ROW = {"n": -7, "Precio neto": D("0.50"), "t": " o'Neil-42 ", "d": date(2024, 2, 29), "nothing": None}
SCHEMA = {"n": pl.Int64, "Precio neto": pl.Decimal(18, 2), "t": pl.String, "d": pl.Date, "nothing": pl.Int64}
CASES = {
    "`precio neto` * 1.21": D("0.605"),
    "`Precio neto` / 3": D("0.166667"),
    "n / 2": -3.5,
    "-n + 1 - abs(n)": 1,
    "n % 3": -1,
    "floor(n / 2) * 10 + ceil(`Precio neto`)": -39,
    "round(n / 2)": -4,
    "n BETWEEN -7 AND 0 AND NOT n IN (1, 2) AND n NOT IN (3) AND n <> 0": True,
    "n NOT IN (1, NULL)": None,
    "nothing IS NULL AND n IS NOT NULL AND nothing <=> NULL AND (n > 0) IS NOT TRUE": True,
    "nothing > 1 OR n >= '-7'": True,
    "CASE WHEN n > 0 THEN 'up' WHEN n < 0 THEN 'down' END": "down",
    "CASE n WHEN -7 THEN 1.5 ELSE 2 END": D("1.5"),
    "if(nothing > 0, 1, 2) + coalesce(nothing, 3) + nvl(nullif(n, -7), 4)": 9,
    "greatest(n, nothing, 2) + least(n, 0)": -5,
    "d >= DATE '2000-01-01' AND d < '2024-03-01' AND d < TIMESTAMP '2024-02-29 00:00:01'": True,
    "year(d) * 100 + month(d) + day(d) + quarter(d)": 202432,
    "datediff(d, '2024-01-01')": 59,
    "date_add(d, 1)": date(2024, 3, 1),
    "date_sub(to_date(d), 29)": date(2024, 1, 31),
    "upper(trim(t)) || lower('X') || n": "O'NEIL-42x-7",
    "concat_ws('/', initcap(trim(t)), nothing, length(t))": "O'Neil-42/11",
    "concat(substring(t, 2, 1), left(t, 2), right(t, 3), lpad('7', 3, '0'))": "o o42 007",
    r"regexp_replace(replace(t, ' ', ''), '(\\d)(\\d)', '$2$1')": "o'Neil-24",
    r"cast(regexp_extract(t, r'(\d+)') AS int)": 42,
    "t LIKE '_o%' AND t NOT LIKE 'o%' AND t ILIKE '%NEIL%' AND t RLIKE '[0-9]'": True,
    "startswith(t, ' ') AND endswith(t, '2 ') AND contains(t, '-')": True,
    "cast(`Precio neto` AS int)": None,
    "cast(n AS decimal(5,1))": -7,
}


def test_expressions(engine):
    def columns(*values):
        return {str(i): Translation(sql, dict(zip(ROW, values, strict=True))).value for i, sql in enumerate(CASES)}

    assert dict(zip(CASES, engine.evaluate(pl.DataFrame([ROW], SCHEMA), columns).row(0), strict=True)) == CASES


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("soundex(n)", "the function soundex"),
        ("my_udf(n)", "the function my_udf"),
        ("n > current_date()", "the function current_date"),
        ("sum(n)", "the function sum"),
        ("n IN (SELECT 1)", "not supported"),
        ("n; DROP TABLE x", "not one SQL expression"),
        ("n +", "not one SQL expression"),
        ("ltrim(n)", "one argument only"),
        ("to_date(n, 'dd/MM/yyyy')", "one argument only"),
        ("nn + 1", "unknown column 'nn'; did you mean 'n'"),
        ("n > 'many'", "needs a"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(sql, message):
    with pytest.raises(ValueError, match=message):
        Translation(sql, {"n": ex.column("n", ex.INTEGER)})
