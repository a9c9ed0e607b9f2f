"""The baseline's job as a LakeLogic contract on Polars, with every format given: SOURCE TARGET."""

import sys

import polars as pl
from lakelogic import DataProcessor

TYPED = r"""
SELECT DISTINCT id, fecha_nacimiento, descuento,
    nullif(trim(nombre), '') AS nombre, nullif(trim(ciudad), '') AS ciudad, trim(codigo_postal) AS codigo_postal,
    upper(regexp_replace(dni, '[ .-]', '', 'g')) AS dni, lower(trim(email)) AS email,
    regexp_replace(telefono, '[ .()-]', '', 'g') AS telefono,
    CAST(try_strptime(fecha_alta, ['%d/%m/%Y', '%Y-%m-%d']) AS DATE) AS fecha_alta,
    TRY_CAST(replace(replace(importe, '.', ''), ',', '.') AS DECIMAL(18,2)) AS importe,
    TRY_CAST(cantidad AS BIGINT) AS cantidad
FROM source
"""
OUTLIERS = ", ".join(
    f"{name} NOT BETWEEN 2.5 * {low} - 1.5 * {high} AND 2.5 * {high} - 1.5 * {low} AS {name}_outlier_flag"
    for name in ("importe", "cantidad", "descuento")
    for low, high in [[f"(SELECT quantile_disc({name}, {share}) FROM source)" for share in (0.25, 0.75)]]
)
FLAGGED = rf"""
SELECT *,
    substr('TRWAGMYFPDXBNJZSQVHLCKE', TRY_CAST(translate(dni[:8], 'XYZ', '012') AS INT) % 23 + 1, 1) = dni[9:]
        AS dni_valid,
    regexp_full_match(email, '[a-z0-9._%+-]+@[a-z0-9.-]+\.[a-z][a-z]+') AS email_valid_email,
    regexp_full_match(telefono, '(\+34)?[6-9][0-9]{{8}}') AS telefono_valid_phone, {OUTLIERS}
FROM source
"""
CONTRACT = {
    "version": "1.0.0",
    "dataset": "customers",
    "transformations": [{"sql": sql, "phase": "pre"} for sql in (TYPED, FLAGGED)],
    "quality": {"row_rules": [{"name": "has_id", "sql": "id IS NOT NULL"}]},
}

result = DataProcessor(CONTRACT, engine="polars").run(pl.read_delta(sys.argv[1]))
result.good.write_delta(sys.argv[2], mode="overwrite")
