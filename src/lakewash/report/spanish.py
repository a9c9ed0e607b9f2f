"""The Spanish of every message that a finding can have.

`$1` to `$3` stand for names and values, which are kept; `$n` and `$m` for counts; and `$what` for another message.
Messages that are joined by `; ` are translated one by one.
"""

_DONE_WITH_THEM = {
    "flagged": "se marcan",
    "cleared": "se vacían",
    "replaced": "se sustituyen",
    "capped": "se llevan al límite",
    "rejected": "se rechazan",
    "kept": "se conservan",
    "rounded": "se redondean",
    "kept, as they may be real": "se conservan, porque pueden ser reales",
    "the plan says on_invalid: fail": "el plan dice on_invalid: fail",
}

_VALUES = {
    "white space or invisible characters removed": "espacios o caracteres invisibles eliminados",
    "blank, so made null": "en blanco, convertidos en nulos",
    "missing markers made null": "marcas de dato ausente convertidas en nulos",
    "wrongly decoded characters repaired": "caracteres mal decodificados reparados",
    "letters already lost in the source (U+FFFD)": "letras ya perdidas en el origen (U+FFFD)",
    "wrongly decoded text that repair does not list": "textos mal decodificados que no figuran en repair",
    "replaced as the plan says": "sustituidos según el plan",
    "cut down by extract": "recortados por extract",
    "put in lower case": "pasados a minúsculas",
    "put in upper case": "pasados a mayúsculas",
    "put in title case": "escritos con iniciales mayúsculas",
    "read as $1": "leídos como $1",
    "written in the standard form": "escritos en la forma normalizada",
    "not readable as $1": "valores ilegibles como $1",
    "not a valid spanish_id": "DNI, NIE o CIF no válidos",
    "not a valid email": "correos no válidos",
    "not a valid phone": "teléfonos no válidos",
    "not a valid $1": "valores no válidos como $1",
    "missing, but required": "valores obligatorios que faltan",
    "below $1": "valores por debajo de $1",
    "above $1": "valores por encima de $1",
    "not among the allowed values": "valores que no están entre los permitidos",
    "not of the plan's pattern": "valores que no siguen el patrón del plan",
    "shorter than $1": "valores de menos de $1 caracteres",
    "longer than $1": "valores de más de $1 caracteres",
    "shared with another row": "valores compartidos con otra fila",
    "filled": "rellenados",
    "filled with the median": "rellenados con la mediana",
    "filled with the mean": "rellenados con la media",
    "filled with the mode": "rellenados con la moda",
    "outliers": "valores atípicos",
    "missing, over $1 of the rows": "valores vacíos, en más del $1 de las filas",
    "renamed from $1, which Delta refuses": "se llamaba $1, nombre que Delta no admite",
    "a new column, passed through": "columna nueva, que pasa sin cambios",
    "$1 values, which pass through but which Fabric's SQL endpoint and Direct Lake do not show": (
        "valores de tipo $1, que pasan sin cambios, pero que no se ven en el punto de conexión SQL de Fabric ni en "
        "Direct Lake"
    ),
    "invalid values": "valores no válidos",
    "missing values": "valores vacíos",
    "rejected rows": "filas rechazadas",
    "$what, over the limit $1": "$what, por encima del límite $1",
}

_NUMBERS = {
    "values that do not fit $1": "valores que no caben en $1",
    "numbers that do not fit $1": "números que no caben en $1",
    "widen the type": "amplíe el tipo",
    "leading zeros, which a number would lose": "ceros a la izquierda, que un número perdería",
    "make the type text": "cambie el tipo a text",
    "numbers whose decimal mark or unit the plan does not give": (
        "números con un separador decimal o una unidad que el plan no indica"
    ),
    "no value has the unit %, so 0.15 may now mean 15%": (
        "ningún valor lleva la unidad %, así que 0,15 podría significar ahora 15%"
    ),
    'read with the decimal mark "$1", which few or no values of this column prove': (
        'leídos con el separador decimal "$1", que pocos valores de esta columna confirman, o ninguno'
    ),
    "if only these values are wrong, mend them with replace": "si solo estos valores están mal, corríjalos con replace",
    "long numbers whose last digits a spreadsheet may have dropped": (
        "números largos cuyas últimas cifras puede haber perdido una hoja de cálculo"
    ),
    "decimal sets it": "se fija con decimal",
    "more digits than a double holds": "valores con más cifras de las que caben en un double",
    'the decimal mark seems to be "$1", but the plan says decimal: "$2"': (
        'el separador decimal parece ser "$1", pero el plan dice decimal: "$2"'
    ),
    'could be thousands or decimals, so the column stays text. To settle it, write $1, or "." for a decimal point': (
        'pueden ser miles o decimales, así que la columna sigue como texto. Para resolverlo, escriba $1, o "." si el '
        "separador decimal es el punto"
    ),
    "mixed units, so the column stays text. To read one unit, name it, as in $1": (
        "unidades mezcladas, así que la columna sigue como texto. Para leer una de ellas, indíquela, como en $1"
    ),
    "not numbers, and may be real data, so the column stays text. To clear them, write $1": (
        "no son números y pueden ser datos reales, así que la columna sigue como texto. Para vaciarlos, escriba $1"
    ),
}

_DATES = {
    "dates in a format that the plan does not list": "fechas en un formato que no figura en el plan",
    "times of day, which a date would lose": "horas, que una fecha perdería",
    "make the type timestamp": "cambie el tipo a timestamp",
    "the order of day and month seems to have changed": "el orden del día y el mes parece haber cambiado",
    "the plan says $1": "el plan dice $1",
    "day first is assumed. For the other order, write $1": (
        "se supone que el día va primero. Para el otro orden, escriba $1"
    ),
    "month first is assumed. For the other order, write $1": (
        "se supone que el mes va primero. Para el otro orden, escriba $1"
    ),
    "two-digit years, read as $1 to $2": "años de dos cifras, leídos entre $1 y $2",
    "latest_year sets the range": "el intervalo se fija con latest_year",
    "Excel day numbers read as dates": "números de día de Excel leídos como fechas",
    "times cut to the microsecond, the finest that Delta holds": (
        "horas recortadas al microsegundo, la mayor precisión de Delta"
    ),
    "dates that systems use for unknown or never": "fechas que los sistemas usan para «desconocido» o «nunca»",
    "before 1900": "fechas anteriores a 1900",
    "in the future": "fechas futuras",
    "dates that disagree on the order of day and month, so the column stays text. To settle it, write $1": (
        "fechas que discrepan en el orden del día y el mes, así que la columna sigue como texto. Para resolverlo, "
        "escriba $1"
    ),
    "not dates, and may be real data, so the column stays text. To clear them, write $1": (
        "no son fechas y pueden ser datos reales, así que la columna sigue como texto. Para vaciarlos, escriba $1"
    ),
}

_ROWS = {
    "rows that do not fit the columns": "filas que no encajan en las columnas",
    "empty rows": "filas vacías",
    "rows left out by the filter": "filas excluidas por el filtro",
    "rows that break the rule $1, which has on_invalid: fail": (
        "filas que incumplen la regla $1, que tiene on_invalid: fail"
    ),
    "rows that break the rule $1": "filas que incumplen la regla $1",
    "rows where $1 is null for a division by zero, an overflow or a cast that does not fit": (
        "filas en las que $1 es nulo por una división entre cero, un desbordamiento o una conversión imposible"
    ),
    "numbers or dates that order_by would sort as text": "números o fechas que order_by ordenaría como texto",
    "give the column a type": "dé un tipo a la columna",
    "exact repeats": "repeticiones exactas",
    "kept, as they may be real. To remove them, write keep: distinct under duplicates": (
        "se conservan, porque pueden ser reales. Para quitarlas, escriba keep: distinct en duplicates"
    ),
    "rows that share a key but differ": "filas que comparten clave pero difieren",
    "kept. To keep one, write keep: last and order_by under duplicates": (
        "se conservan. Para quedarse con una, escriba keep: last y order_by en duplicates"
    ),
    "rows that share a key with the first one": "filas que comparten clave con la primera",
    "rows that share a key with the last one": "filas que comparten clave con la última",
    "ties in the order, settled by the smallest original values": (
        "empates en el orden, resueltos por los valores originales más bajos"
    ),
    "the plan judges each row by those of other files": "el plan juzga cada fila por las de otros archivos",
    "only the original files can tell whether some new rows repeat loaded ones": (
        "solo con los archivos originales puede saberse si algunas filas nuevas repiten otras ya cargadas"
    ),
    "some new rows have the keys of loaded ones, and the plan keeps only one": (
        "algunas filas nuevas tienen la clave de otras ya cargadas, y el plan solo conserva una"
    ),
    "rows that an earlier load already brought": "filas que ya trajo una carga anterior",
    "keys that an earlier load already brought": "claves que ya trajo una carga anterior",
    "rows like ones that the table has": "filas iguales a otras que ya tiene la tabla",
    "rows that the table already has from this same source": "filas que la tabla ya tiene de este mismo origen",
    "use --replace, or give the plan a key": "use --replace, o ponga una clave en el plan",
    "added from a path that an earlier load came from. If this file corrects that one, use --replace": (
        "añadidas desde la misma ruta que una carga anterior. Si este archivo corrige aquel, use --replace"
    ),
    "keys that the table has with other values. To choose, clean all the files together with --replace": (
        "claves que la tabla tiene con otros valores. Para elegir, limpie todos los archivos juntos con --replace"
    ),
}

_FILES = {
    "The text is not Unicode and was read as Windows-1252. If letters look wrong, set `read.encoding`.": (
        "El texto no es Unicode y se leyó como Windows-1252. Si las letras se ven mal, indique `read.encoding`."
    ),
    "Lines with no values are not rows, and were skipped.": "Las líneas sin valores no son filas, y se omitieron.",
    "Blank lines are not rows, and were skipped.": "Las líneas en blanco no son filas, y se omitieron.",
    "These quoted fields hold what look like whole rows. If quotes are ordinary text here, set `read.quote: none`.": (
        "Estos campos entre comillas parecen contener filas enteras. Si aquí las comillas son texto normal, indique "
        "`read.quote: none`."
    ),
    "Lines above the table were skipped. If the header is among them, set `read.header_row`.": (
        "Se omitieron las líneas anteriores a la tabla. Si la cabecera está entre ellas, indique `read.header_row`."
    ),
    "The header takes two rows, joined into one name for each column. If not, set `read.header_rows: 1`.": (
        "La cabecera ocupa dos filas, unidas en un nombre por columna. Si no es así, indique `read.header_rows: 1`."
    ),
    "The first row was taken as the header. If it is data, set `read.header_row: 0`.": (
        "La primera fila se tomó como cabecera. Si son datos, indique `read.header_row: 0`."
    ),
    "The first row reads as data, so columns are named by position. If not, set `read.header_row`.": (
        "La primera fila parece de datos, así que las columnas se nombran por su posición. Si no es así, indique "
        "`read.header_row`."
    ),
    "These rows have too few fields. If the missing ones are always the last, set `read.short_rows: pad`.": (
        "A estas filas les faltan campos. Si siempre son los últimos, indique `read.short_rows: pad`."
    ),
    "These rows have too many fields.": "A estas filas les sobran campos.",
    "These rows end in extra separators, and may have been pushed out of their columns.": (
        "Estas filas acaban en separadores de más, y sus valores pueden haberse desplazado de columna."
    ),
    "These rows have quotes that do not pair up. If quotes are ordinary text in this file, set `read.quote: none`.": (
        "Estas filas tienen comillas sin pareja. Si en este archivo son texto normal, indique `read.quote: none`."
    ),
    "These rows repeat the header.": "Estas filas repiten la cabecera.",
    "These rows are not valid JSON objects, or give a key twice.": (
        "Estas filas no son objetos JSON válidos, o repiten una clave."
    ),
    "Some numbers are stored as text with a mark that may be decimal or may group thousands. The true numbers beside "
    "them are written with a decimal point, which says nothing about that text: check it.": (
        "Algunos números están guardados como texto, con un separador que puede ser decimal o de miles. Los números "
        "de verdad que los acompañan se escriben con punto decimal, lo que no aclara ese texto: revíselo."
    ),
    "Only files that were saved in another way show this column's decimal mark. Clean them apart.": (
        "El separador decimal de esta columna solo se ve en archivos guardados de otra forma. Límpielos por separado."
    ),
    "Rows labelled as totals stand among the data and were kept. A sum over the table may count them twice.": (
        "Hay filas de totales entre los datos, y se conservan. Una suma de la tabla puede contarlas dos veces."
    ),
    "The last row is labelled as a total but is not the sum of the others, so it was kept. To skip it, set $1.": (
        "La última fila dice ser un total, pero no es la suma de las demás, así que se conserva. Para omitirla, "
        "indique $1."
    ),
    "Totals under the table were skipped. To read them as data, set `read.footer_rows: 0`.": (
        "Se omitieron los totales al pie de la tabla. Para leerlos como datos, indique `read.footer_rows: 0`."
    ),
    "Lines under the table were skipped. To read them as data, set `read.footer_rows: 0`.": (
        "Se omitieron las líneas al pie de la tabla. Para leerlas como datos, indique `read.footer_rows: 0`."
    ),
    "Some files hold no rows.": "Algunos archivos no tienen filas.",
    "Some files lack this column, so it is null in their rows.": (
        "A algunos archivos les falta esta columna, así que es nula en sus filas."
    ),
    "The files give this column different types. It was read as $1.": (
        "Los archivos dan tipos distintos a esta columna. Se leyó como $1."
    ),
    "The files differ in $1. Each was read in its own way.": (
        "Los archivos difieren en $1. Cada uno se leyó a su manera."
    ),
    "Subfolders and files of other kinds were not read. A glob can take them in.": (
        "No se leyeron las subcarpetas ni los archivos de otro tipo. Un patrón con comodines puede incluirlos."
    ),
    "Delta keeps timestamps to the microsecond, so the nanoseconds were dropped.": (
        "Delta guarda las horas al microsegundo, así que se descartaron los nanosegundos."
    ),
    "Column $1 had white space around its name, or accents as separate characters.": (
        "La columna $1 tenía espacios alrededor del nombre, o tildes como caracteres sueltos."
    ),
    "Column $1 has a name that is already in use.": "La columna $1 tiene un nombre que ya está en uso.",
    "Column $1 has no name.": "La columna $1 no tiene nombre.",
    "The workbook has other sheets, which were not read. To read one, set `read.sheet`.": (
        "El libro tiene otras hojas, que no se leyeron. Para leer una, indique `read.sheet`."
    ),
    "Formulas saved with no result were read as their text. Open and save the workbook in Excel.": (
        "Las fórmulas guardadas sin resultado se leyeron como texto. Abra el libro en Excel y guárdelo."
    ),
    "The rows are the list under one key, and the other keys were skipped. See `read.records`.": (
        "Las filas son la lista de una clave, y las demás claves se omitieron. Vea `read.records`."
    ),
}

_SUGGESTIONS = {
    "respelled as suggested": "grafía corregida según la sugerencia",
    "unit removed as suggested": "unidad quitada según la sugerencia",
    "given the value that the rows like them agree on": "toman el valor en el que coinciden las filas como ellas",
    "probable duplicates": "probables duplicados",
    "marked and kept": "se marcan y se conservan",
    "numbers with an ending that the accepted suggestion does not list": (
        "números con una terminación que no figura en la sugerencia aceptada"
    ),
    "suggested repairs, not applied. Accept them in the plan, or use --accept-suggestions": (
        "reparaciones sugeridas, sin aplicar. Acéptelas en el plan, o use --accept-suggestions"
    ),
    "case, accents or spacing: $n": "mayúsculas, tildes o espacios: $n",
    "lost letters: $n": "letras perdidas: $n",
    "abbreviated: $n": "abreviaturas: $n",
    "mistyped: $n": "erratas: $n",
    "$1 is in $n and $2 in $m of the rows": "$1 está en $n de las filas y $2 en $m",
    "holds in $n rows": "se cumple en $n filas",
    "broken in $n": "falla en $n",
    "blank in $n": "en blanco en $n",
    "$1 has $2 in $n and $3 in $m": "$1 tiene $2 en $n y $3 en $m",
    "$n numbers are in $1, and none in another unit": "$n números están en $1, y ninguno en otra unidad",
    "$n have other text after it, which is dropped": "$n llevan detrás otro texto, que se descarta",
    "$n values with no number are cleared": "$n valores sin número se vacían",
    "the same or nearly the same name": "nombre igual o casi igual",
    "same $1 in $n rows": "igual $1 en $n filas",
}

SPANISH = _DONE_WITH_THEM | _VALUES | _NUMBERS | _DATES | _ROWS | _FILES | _SUGGESTIONS
