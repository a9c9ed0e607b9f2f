"""The Spanish wording of every message, with the same ids and parameters as in `english.py`."""

SPANISH = {
    # Ways to join messages.
    "joined": "{first}; {second}",
    "either": "{first} o {second}",
    "with_advice": "{problem}. {advice}",
    # What was done with the values or rows.
    "flagged": "se marcan",
    "cleared": "se vacían",
    "replaced": "se sustituyen",
    "capped": "se llevan al límite",
    "rejected": "se rechazan",
    "failed": "el plan dice on_invalid: fail",
    # Text.
    "trimmed": "espacios o caracteres invisibles eliminados",
    "blank": "en blanco, convertidos en nulos",
    "missing_markers": "marcas de dato ausente convertidas en nulos",
    "ambiguous_marker": "pueden ser valores reales o marcas de ausencia, así que se conservan",
    "list_the_markers": "Para vaciarlos, indíquelos, como en {{missing: [NA]}}",
    "mojibake_repaired": "caracteres mal decodificados reparados",
    "lost_letters": "letras ya perdidas en el origen (U+FFFD); se conservan",
    "mojibake_left": "textos mal decodificados que no figuran en repair; se conservan",
    "replaced_by_plan": "sustituidos según el plan",
    "extracted": "recortados por extract",
    "lower_case": "pasados a minúsculas",
    "upper_case": "pasados a mayúsculas",
    "title_case": "escritos con iniciales mayúsculas",
    # Types and validation.
    "parsed": "leídos como {type}",
    "normalised": "escritos en la forma normalizada",
    "unreadable": "valores ilegibles como {type}",
    "unreadable_drift": (
        "valores que no se pueden leer como {type} y pueden ser datos reales; para conservarlos, cambie el tipo a "
        "text; para vaciarlos, indíquelos en missing o añada on_invalid: clear"
    ),
    "values_do_not_fit": "valores que no caben en {type}; amplíe el tipo",
    "invalid_spanish_id": "DNI, NIE o CIF no válidos",
    "invalid_email": "correos no válidos",
    "invalid_phone": "teléfonos no válidos",
    "invalid_for_kind": "valores no válidos como {type}",
    "required": "valores obligatorios que faltan",
    "below_min": "valores por debajo de {limit}",
    "above_max": "valores por encima de {limit}",
    "not_allowed": "valores que no están entre los permitidos",
    "not_of_pattern": "valores que no siguen el patrón del plan",
    "too_short": "valores de menos de {length} caracteres",
    "too_long": "valores de más de {length} caracteres",
    "not_unique": "valores compartidos con otra fila",
    "filled": "rellenados",
    "filled_with_median": "rellenados con la mediana",
    "filled_with_mean": "rellenados con la media",
    "filled_with_mode": "rellenados con la moda",
    "outliers": "valores atípicos; {outcome}",
    # Whole columns, and the plan's limits.
    "often_missing": "valores vacíos, en más del {share} de las filas",
    "renamed_for_delta": "se llamaba {name!r}, nombre que Delta no admite",
    "new_column": "columna nueva, que pasa sin cambios",
    "invisible_column": (
        "valores de tipo {type}, que pasan sin cambios, pero que no se ven en el punto de conexión SQL de Fabric ni en"
        " Direct Lake"
    ),
    "invalid_values": "valores no válidos",
    "missing_values": "valores vacíos",
    "rejected_rows": "filas rechazadas",
    "over_limit": "{what}, por encima del límite {section}: {{{name}: {limit}}}",
    # Numbers.
    "numbers_do_not_fit": "números que no caben en {type}; amplíe el tipo",
    "leading_zeros": "ceros a la izquierda, que un número perdería; cambie el tipo a text",
    "unknown_mark_or_unit": "números con un separador decimal o una unidad que el plan no indica",
    "no_percent_sign": "ningún valor lleva la unidad %, así que 0,15 podría significar ahora 15%",
    "bare_among_percentages": (
        'números sin % junto a porcentajes, así que 1 puede ser el 100%; si es el 1%, escriba replace: [{{text: "%"}}]'
        " en lugar de unit"
    ),
    "written_as_codes": (
        "números escritos como códigos; cambie el tipo a text o, si son cantidades, añada measure: true"
    ),
    "assumed_decimal": (
        'leídos con el separador decimal "{mark}", que pocos valores de esta columna confirman, o ninguno; se fija con'
        " decimal"
    ),
    "decimal_mark_changed": (
        'el separador decimal parece ser "{found}", pero el plan dice decimal: "{planned}"; si solo estos valores '
        "están mal, corríjalos con replace"
    ),
    "shortened_numbers": "números largos cuyas últimas cifras puede haber perdido una hoja de cálculo; se conservan",
    "rounded": "valores con más cifras de las que caben en un double; se redondean",
    "ambiguous_decimal": "pueden ser miles o decimales, así que la columna sigue como texto",
    "choose_decimal_mark": (
        "Para resolverlo, escriba {lines}, y corrija con replace los valores que muestren el otro separador"
    ),
    "unit_on_some": (
        "llevan una unidad que falta en los demás, así que la columna sigue como texto. Si todos la comparten, escriba"
        " {lines}"
    ),
    "mixed_units": "unidades mezcladas, así que la columna sigue como texto",
    "read_numbers_and_keep_text": "Para leer los números y conservar también el texto, escriba {lines}",
    "not_numbers": "no son números y pueden ser datos reales, así que la columna sigue como texto",
    "clear_them": "Para vaciarlos, escriba {lines}",
    "may_be_codes": "pueden ser códigos, así que la columna sigue como texto. Si son cantidades, escriba {lines}",
    # Dates.
    "unlisted_date_format": "fechas en un formato que no figura en el plan",
    "times_in_dates": "horas, que una fecha perdería; cambie el tipo a timestamp",
    "date_order_changed": (
        "el orden del día y el mes parece haber cambiado; el plan dice {format}; si solo estos valores están mal, "
        "corríjalos con replace"
    ),
    "day_first_assumed": "se supone que el día va primero",
    "month_first_assumed": "se supone que el mes va primero",
    "write_other_order": "Para el otro orden, escriba formats: [{format}]",
    "two_digit_years": "años de dos cifras, leídos entre {first} y {last}; el intervalo se fija con latest_year",
    "excel_day_numbers": "números de día de Excel leídos como fechas",
    "doubled_separator": "fechas con un separador repetido, leídas como si fuera uno solo",
    "cut_to_microsecond": "horas recortadas al microsegundo, la mayor precisión de Delta",
    "other_day_in_utc": "horas cuyo día en UTC no es el día escrito",
    "placeholder_dates": "fechas que los sistemas usan para «desconocido» o «nunca»; se conservan",
    "before_1900": "fechas anteriores a 1900; se conservan",
    "in_the_future": "fechas futuras; se conservan",
    "ambiguous_order": "fechas cuyo orden de día, mes y año es dudoso, así que la columna sigue como texto",
    "choose_date_order": (
        "Para resolverlo, escriba {{type: date, formats: [dd/MM/yyyy]}}, o el orden correcto, como MM/dd/yyyy o "
        "yy-MM-dd. Corrija con replace los valores que tengan otro orden"
    ),
    "not_dates": "no son fechas y pueden ser datos reales, así que la columna sigue como texto",
    "codes_or_dates": (
        "valores que pueden ser códigos, o fechas de uno u otro siglo, así que la columna sigue como texto"
    ),
    "read_as_dates": "Para leerlos como fechas, escriba {{type: date}}; el intervalo se fija con latest_year",
    "times_without_offset": "horas sin desfase junto a horas que lo llevan, así que la columna sigue como texto",
    "read_times_as_utc": "Si están en UTC, escriba {lines}. Si no, dé además un timezone al plan",
    # Whole rows.
    "malformed_rows": "filas que no encajan en las columnas; se rechazan",
    "empty_rows": "filas vacías; se rechazan",
    "filtered_rows": "filas excluidas por el filtro; se rechazan",
    "mostly_malformed": (
        "la mayoría de las filas no encaja en las columnas, así que es probable que el archivo no se esté leyendo como"
        " se escribió"
    ),
    "no_rows_kept": "se rechazarían todas las filas, y la tabla quedaría vacía",
    "rule_broken": "filas que incumplen la regla {rule}",
    "rule_failed": "filas que incumplen la regla {rule}, que tiene on_invalid: fail",
    "derive_failed": (
        "filas en las que {name} es nulo por una división entre cero, un desbordamiento o una conversión imposible"
    ),
    # Duplicates.
    "first_row": "primera",
    "last_row": "última",
    "sorted_as_text": "números o fechas que order_by ordenaría como texto; dé un tipo a la columna",
    "repeats_kept": "repeticiones exactas; se conservan, porque pueden ser reales",
    "remove_repeats": "Para quitarlas, escriba keep: distinct en duplicates",
    "repeats_rejected": "repeticiones exactas; se rechazan",
    "too_many_repeats": (
        "repeticiones exactas, demasiadas para asegurar que la clave identifica una fila. Si son reales, escriba "
        "keep: all en duplicates y en overlap. Para rechazarlas, quite assumed de duplicates"
    ),
    "shared_key_kept": (
        "filas que comparten clave pero difieren; se conservan. Para quedarse con una, escriba keep: last y order_by "
        "en duplicates"
    ),
    "shared_key_rejected": "filas que comparten clave con la {kept}; se rechazan",
    "ties_in_order": "empates en el orden, resueltos por los valores originales más bajos",
    "winner_filtered": "filas de una clave cuya {kept} fila excluyó el filtro; se rechazan",
    "choose_filter_order": (
        "filas que solo se conservarían porque el filtro excluye la {kept} fila de su clave. Indique en duplicates qué"
        " paso va primero: filter: after elimina la clave, y filter: before conserva estas filas"
    ),
    # Appending to a table.
    "judged_across_files": "el plan juzga cada fila por las de otros archivos",
    "repeats_need_files": (
        "solo con los archivos originales puede saberse si algunas filas nuevas repiten otras ya cargadas"
    ),
    "keys_need_files": "algunas filas nuevas tienen la clave de otras ya cargadas, y el plan solo conserva una",
    "rows_already_loaded": "filas que ya trajo una carga anterior; se rechazan",
    "keys_already_loaded": "claves que ya trajo una carga anterior; se conservan",
    "rows_like_loaded": "filas iguales a otras que ya tiene la tabla; se conservan, porque pueden ser reales",
    "source_already_loaded": (
        "filas que la tabla ya tiene de este mismo origen; use --replace, o ponga una clave en el plan"
    ),
    "source_changed": (
        "añadidas desde la misma ruta que una carga anterior. Si este archivo corrige aquel, use --replace"
    ),
    "keys_with_other_values": "claves que la tabla tiene con otros valores",
    "masked_key": "filas cuya clave puede estar ya en la tabla; con una clave enmascarada o eliminada no puede saberse",
    "unique_already_loaded": "valores que deben ser únicos, pero que ya están en la tabla",
    "unique_hidden": (
        "valores que deben ser únicos y pueden estar ya en la tabla; con una columna enmascarada, eliminada o anidada "
        "no puede saberse"
    ),
    "outranked_by_filtered": "filas que, con filter: after, pueden perder frente a filas filtradas de otras cargas",
    "filtered_with_loaded_keys": "filas que el filtro excluye, con claves que ya tiene la tabla",
    "clean_all_together": "Para elegir, limpie todos los archivos juntos con --replace",
    # Reading a file.
    "read_as_windows_1252": (
        "El texto no es Unicode y se leyó como Windows-1252. Si las letras se ven mal, indique `read.encoding`."
    ),
    "empty_lines_skipped": "Las líneas sin valores no son filas, y se omitieron.",
    "blank_lines_skipped": "Las líneas en blanco no son filas, y se omitieron.",
    "quoted_rows": (
        "Estos campos entre comillas parecen contener filas enteras. Si aquí las comillas son texto normal, indique "
        "`read.quote: none`."
    ),
    "titles_skipped": (
        "Se omitieron las líneas anteriores a la tabla. Si la cabecera está entre ellas, indique `read.header_row`."
    ),
    "two_header_rows": (
        "La cabecera ocupa dos filas, unidas en un nombre por columna. Si no es así, indique `read.header_rows: 1`."
    ),
    "header_assumed": "La primera fila se tomó como cabecera. Si son datos, indique `read.header_row: 0`.",
    "no_header": (
        "La primera fila parece de datos, así que las columnas se nombran por su posición. Si no es así, indique "
        "`read.header_row`."
    ),
    "all_rows_short": (
        "Las filas tienen menos campos que la cabecera, así que sus últimas columnas quedan vacías. Para rechazar esas"
        " filas, indique `read.short_rows: reject`."
    ),
    "too_few_fields": "A estas filas les faltan campos. Si siempre son los últimos, indique `read.short_rows: pad`.",
    "too_many_fields": (
        "Estas filas tienen más campos que la cabecera. Un valor que contiene el separador necesita comillas. Si a la "
        "cabecera le faltan nombres, ponga `read.unnamed_columns` en `first` o `last`."
    ),
    "unquoted_decimal_commas": (
        "Estas filas tienen más campos que la cabecera, y una coma entre cifras que puede ser decimal. Si lo es, "
        "guarde el archivo con punto y coma o con los números entre comillas. Si a la cabecera le faltan nombres, "
        "ponga `read.unnamed_columns` en `first` o `last`."
    ),
    "extra_separators": "Estas filas acaban en separadores de más, y sus valores pueden haberse desplazado de columna.",
    "unpaired_quotes": (
        "Estas filas tienen comillas sin pareja. Si en este archivo son texto normal, indique `read.quote: none`."
    ),
    "repeated_header": "Estas filas repiten la cabecera.",
    "invalid_json_rows": "Estas filas no son objetos JSON válidos, o repiten una clave.",
    "totals_skipped": (
        "Se omitieron las filas que suman otras. Para leerlas como datos, indique `read.footer_rows: 0`."
    ),
    "footer_skipped": (
        "Se omitieron las líneas al pie de la tabla. Para leerlas como datos, indique `read.footer_rows: 0`."
    ),
    "labelled_totals_kept": (
        "Se conservaron filas rotuladas como totales, porque sus cifras no lo demuestran. Si son totales, exclúyalas "
        "con `filter`, o con `read.footer_rows` si están al final."
    ),
    "possible_totals_kept": (
        "Se conservaron filas que suman otras, porque podrían ser datos. Si son totales, exclúyalas con "
        "`filter`, o con `read.footer_rows` si están al final."
    ),
    "skipped_lines_stored": "Las líneas omitidas se guardan en {table}.",
    "untidy_column_name": (
        "La columna {position} tenía espacios alrededor del nombre, o tildes como caracteres sueltos."
    ),
    "repeated_column_name": "La columna {position} tiene un nombre que ya está en uso.",
    "no_column_name": "La columna {position} no tiene nombre.",
    "numbers_stored_as_text": (
        "Algunos números están guardados como texto, con un separador que puede ser decimal o de miles. Los números de"
        " verdad que los acompañan se escriben con punto decimal, lo que no aclara ese texto: revíselo."
    ),
    "swapped_dates": (
        "Ninguna fecha verdadera pasa del día 12, y todas las guardadas como texto sí, así que Excel puede haber "
        "intercambiado el día y el mes. Dé a las fechas verdaderas el formato yyyy-dd-MM si lo hizo, y yyyy-MM-dd si "
        "no."
    ),
    "nanoseconds_dropped": "Delta guarda las horas al microsegundo, así que se descartaron los nanosegundos.",
    "formulas_without_result": (
        "Las fórmulas guardadas sin resultado se leyeron como texto. Abra el libro en Excel y guárdelo."
    ),
    "json_keys_skipped": "Las filas son la lista de una clave, y las demás claves se omitieron. Vea `read.records`.",
    # Reading a folder.
    "files_superseded": "archivos a los que sustituye otro posterior de su periodo; excluidos",
    "empty_files": "Algunos archivos no tienen filas.",
    "column_not_in_all_files": "A algunos archivos les falta esta columna, así que es nula en sus filas.",
    "types_differ": "Los archivos dan tipos distintos a esta columna. Se leyó como {type}.",
    "files_differ": "Los archivos difieren en `{setting}`. Cada uno se leyó a su manera.",
    "files_skipped": (
        "No se leyeron las subcarpetas ni los archivos de otro tipo. Un patrón con comodines puede incluirlos."
    ),
    "mark_only_in_other_files": (
        "El separador decimal de esta columna solo se ve en archivos guardados de otra forma. Límpielos por separado."
    ),
    # Suggestions.
    "suggestions_waiting": "reparaciones sugeridas, sin aplicar. Acéptelas en el plan, o use --accept-suggestions",
    "respelled": "grafía corregida según la sugerencia",
    "unit_removed": "unidad quitada según la sugerencia",
    "unlisted_ending": "números con una terminación que no figura en la sugerencia aceptada",
    "given_agreed_value": "toman el valor en el que coinciden las filas como ellas",
    "probable_duplicates": "probables duplicados; se marcan y se conservan",
    # The evidence for a suggestion.
    "style_variants": "mayúsculas, tildes o espacios: {count:,}",
    "lost_letter_variants": "letras perdidas: {count:,}",
    "abbreviated_variants": "abreviaturas: {count:,}",
    "mistyped_variants": "erratas: {count:,}",
    "variant_example": "'{variant}' está en {variant_rows:,} de las filas y '{usual}' en {usual_rows:,}",
    "dependency_holds": "se cumple en {rows:,} filas",
    "dependency_broken": "falla en {rows:,}",
    "dependency_blank": "en blanco en {rows:,}",
    "dependency_example": "'{key}' tiene '{usual}' en {usual_rows:,} y '{other}' en {other_rows:,}",
    "one_unit": "{count:,} números están en {unit}, y ninguno en otra unidad",
    "stray_text_dropped": "{count:,} llevan detrás otro texto, que se descarta",
    "no_number_cleared": "{count:,} valores sin número se vacían",
    "evidence_in_plan": "los indicios están en el plan, y son de la tabla para la que se propuso",
    # Dimensions and facts.
    "rows_without_key": "filas de {table} sin clave, y por tanto sin miembro",
    "absent_members": "miembros que {table} ya no tiene; se conservan con sus claves",
    "latest_value_taken": "miembros con varios valores; se tomó la fila de {column} más reciente",
    "commonest_value_taken": "miembros con varios valores; se tomó la más frecuente de las filas más completas",
    "not_in_dimension": "filas cuyo {columns} no está en {dimension}; reciben {key}",
    "no_dimension_key": "filas sin {columns}; reciben {key}",
    "keys_alike": (
        "miembros cuya clave solo se distingue de otra por mayúsculas o espacios finales, y que Power BI toma por "
        "iguales; se mantienen separados"
    ),
    "tied_versions": "miembros con versiones distintas en el mismo {column}; se tomó una para cada momento",
    "undated_versions": "miembros con una fila sin {column}; se tomó como su primera versión",
    "kept_history": "cambios anteriores que {table} ya no tiene; se conservan en el historial",
    "no_version_then": (
        "filas cuyo {column} es anterior a la primera versión de su miembro en {dimension}, o posterior a su borrado; "
        "reciben {key}"
    ),
    "too_many_unmatched": "filas que no se encuentran en {dimension}, más del límite de {limit} de max_unmatched",
    # Merges.
    "merge_no_key": "cambios sin clave; rechazados",
    "merge_bad_key": "cambios cuya clave es ilegible o no válida; rechazados",
    "merge_bad_order": "cambios cuyo order_by es ilegible o no válido; rechazados",
    "merge_undated_delete": "borrados sin order_by; rechazados, así que sus claves no se han borrado",
    "merge_no_order": "cambios sin order_by; se toman por los más antiguos de su clave",
    "merge_unsortable": "order_by es un texto que no se ordena por tiempo. Dé un tipo a la columna en el plan",
    "merge_ties": (
        "claves cuyos últimos cambios tienen el mismo orden pero otros valores; han ganado los valores mayores. "
        "Añada una columna a order_by, o escriba ties: last en merge"
    ),
    "merge_late_snapshot": "filas de {file}, una instantánea anterior a otra ya cargada; no han cambiado ninguna fila",
    "merge_absent_kept": (
        "claves que parecen faltar en {file} no se han borrado, porque tiene filas rechazadas con la clave ilegible"
    ),
    "merge_absent": "claves borradas porque faltan en {file}",
    "merge_read_whole": "filas leídas del origen entero, pues no se pueden leer sus cambios tras la versión {version}",
    "merge_undecided": (
        "claves con cambios distintos, y nada indica cuál es el último. "
        "Indique order_by, o ponga una fecha o un número en los nombres de los archivos"
    ),
    "merge_uneven_order": "order_by tiene códigos de distinta longitud, que pueden ordenarse mal. Use un número",
    "merge_late_file": "archivos que por su nombre son anteriores a {file}; sus cambios no sustituyen a los de este",
    "merge_unordered_snapshots": (
        "nada indica si la instantánea posterior es {file} o {other}. Cada archivo se toma por una instantánea "
        "completa, y necesita una fecha o un número en su nombre"
    ),
    "merge_too_many_absent": (
        "claves que faltan en la instantánea, de las {rows:,} de la tabla; max_deleted permite {limit}. "
        "Si está completa, aumente max_deleted"
    ),
    "merge_unknown_absent": (
        "claves que ya no están en el origen, cuyo registro no indica si se borraron. "
        "Escriba snapshot: true para borrarlas, o snapshot: false para conservarlas"
    ),
    # Loads that overlap.
    "in_files": "{what} (en {files})",
    "files_and_more": "{files} y {more:,} más",
    "file_repeats_rows": "repite filas de archivos anteriores",
    "say_how_files_overlap": (
        "Añada una de estas líneas al plan: overlap: {{keep: most}} conserva cada fila tantas veces como el archivo "
        "que más la tenga, overlap: {{keep: latest}} conserva solo el último archivo y overlap: {{keep: all}} "
        "conserva las filas de todos"
    ),
    "keep_all_or_clean_together": (
        "Una columna enmascarada, descartada o anidada no permite saber si son las mismas. Si son nuevas, añada "
        "overlap: {{keep: all}} al plan. Si no, limpie todos los archivos juntos con --replace"
    ),
    "overlap_rejected": "filas que ya tiene un archivo anterior; rechazadas",
    "overlap_hidden": (
        "filas que la tabla quizá ya tenga; una columna enmascarada, descartada o anidada no permite saberlo"
    ),
    "overlap_differs_in_hidden": (
        "filas que solo difieren de las de un archivo anterior en una columna enmascarada o descartada; conservadas"
    ),
    # References and corrections.
    "orphans_keep": "se conservaron filas cuya fila padre falta ({reference})",
    "orphans_reject": "las filas cuya fila padre falta ({reference}) se rechazan hasta que llegue",
    "orphans_fail": "filas cuya fila padre falta ({reference})",
    "orphans_returned": "volvieron filas rechazadas, porque ha llegado su fila padre",
    "corrections_stale": (
        "no se aplicaron correcciones, porque sus filas han cambiado en el origen, ya no están en él "
        "o no se distinguen de otras"
    ),
    "corrections_hidden": "se descartaron correcciones, porque tienen valores que el plan ahora enmascara o elimina",
    "corrections_still_rejected": "hay filas corregidas que siguen rechazadas",
    "corrections_not_rejected": "hay filas del archivo sin cambios que ya no están entre las rechazadas",
    # Reshaping.
    "reshape_fill_down": "vacíos rellenados con el valor de arriba; constan en _changes",
    "reshape_heading": "filas de encabezado convertidas en esta columna; constan en _changes",
    "reshape_left_out": "valores que no se pasan a filas; constan en _changes",
    "reshape_no_values": "filas sin ningún valor que pasar a filas; constan en _changes",
    "reshape_blank_cells": "celdas vacías que no dan fila",
    # A table's history of runs.
    "volume_drop": "una caída de las filas a {rows:,}, cuando lo habitual son {usual:,} o más",
    "volume_drop_in_file": "una caída de las filas de un archivo a {rows:,}, cuando lo habitual son {usual:,} o más",
    "volume_surge": "una subida de las filas a {rows:,}, cuando las últimas cargas tuvieron como mucho {most:,}",
    "no_new_data": "un intervalo de {gap} sin datos nuevos",
    "late_data": "un intervalo de {gap} antes de estos datos nuevos",
    "beyond_usual_gap": "{what}, mucho más de lo habitual en la tabla",
    "newest_too_old": "la antigüedad de la fecha más reciente",
    "minutes": "{count:,} minutos",
    "hours": "{count:,} horas",
    "days": "{count:,} días",
    # Models.
    "model_key_repeats": "filas que comparten su clave ({key}) con otra",
    "model_key_is_null": "filas con un nulo en su clave ({key})",
    # Time zones, pseudonyms and aliases.
    "repeated_hour": "horas que se dieron dos veces en {zone}, al atrasar el reloj; se toma la primera",
    "skipped_hour": "horas que no existieron en {zone}, al adelantar el reloj; se adelantan con él",
    "other_day_in_zone": "horas cuyo día en {zone} no es el día escrito",
    "day_in_zone": "horas leídas como su día en {zone}",
    "alias_conflict": "filas con valores distintos bajo dos de sus nombres; queda el primero, y el otro va a _changes",
    # Text files.
    "one_column_of_fields": (
        "El archivo se leyó como una sola columna, pero sus líneas parecen tener varios campos. Indique "
        "`read.separator` o `read.widths`, o bien `read.separator: none` si es una sola columna."
    ),
    "several_header_rows": (
        "La cabecera ocupa varias filas, unidas en un nombre por columna. Si no es así, indique `read.header_rows`."
    ),
    "metadata_skipped": (
        "Se omitieron las líneas bajo la cabecera que describen las columnas. Para leerlas como datos, indique "
        "`read.metadata_rows: 0`."
    ),
    "rows_trimmed": (
        "El archivo omite los campos vacíos al final de cada fila, así que las filas cortas se completaron con nulos. "
        "Para rechazarlas, indique `read.short_rows: reject`."
    ),
    "across_columns": (
        "Estas filas tienen una palabra entre dos columnas. Si las columnas se han movido, cambie `read.widths`."
    ),
    "comments_skipped": (
        "Se omitieron las líneas de comentario entre las filas. Para rechazarlas, indique `read.footer_rows: 0`."
    ),
    # Workbooks, archives, XML and JSON.
    "other_sheets": 'El libro tiene otras hojas, que no se leyeron. Indique una en `read.sheet`, o "*" para todas.',
    "other_members": "El archivo zip tiene otros archivos, que no se leyeron. Para leer uno, indique `read.member`.",
    "column_not_in_all_parts": "A algunas hojas o archivos les falta esta columna, así que es nula en sus filas.",
    "merged_cells_filled": "Las celdas combinadas dieron su valor a cada fila que abarcan.",
    "merged_numbers_filled": (
        "Las celdas combinadas dieron su número a cada fila que abarcan, así que una suma lo cuenta varias veces. "
        "Para dejarlo solo en la primera fila, indique `read.merged_cells: first`."
    ),
    # Months, epochs, flags and magnitudes.
    "end_of_day": "horas 24:00, leídas como el comienzo del día siguiente",
    "may_be_months": (
        "pueden ser meses, días o códigos, así que la columna queda como texto. Para leer cada uno como el primer día"
        " de su mes, escriba {{type: date}}"
    ),
    "flags_moved": "marcas llevadas a una columna propia",
    "multiplied_out": "magnitudes multiplicadas",
    "magnitudes": "{count:,} números llevan una magnitud, y se multiplicarían: {meanings}",
    "codes_among_integers": (
        "códigos con letras, que un entero perdería; para conservarlos, cambie el tipo a text; para vaciarlos, añada "
        "on_invalid: clear"
    ),
    "list_these_markers": "Para vaciarlos, cambie could_be_missing por missing en el plan",
    "text_for_leading_zeros": "se deja como texto, porque hay valores con ceros iniciales, que un número perdería",
    "text_for_codes": "se deja como texto, porque los valores están escritos como códigos, y un número los alteraría",
    "text_for_affixes": (
        "se deja como texto, porque los números llevan unidades o signos que pueden cambiar su sentido; una "
        "sugerencia, o extract, puede leerlos"
    ),
    "text_for_not_dates": (
        "se deja como texto, porque demasiados valores no son fechas que existan, en un formato que se detecte; type "
        "y formats pueden leerlos"
    ),
    # Reshaping.
    "untidy": "La tabla no parece ordenada: {evidence}. --reshape aplicaría {steps}; vea reshape_suggestions.",
    "untidy_see_plan": "el plan dice por qué",
    "untidy_periods": "los encabezados de {columns:,} columnas, de {first} a {last}, son periodos",
    "untidy_numbered": "los encabezados de {columns:,} columnas, de {first} a {last}, solo difieren en un número",
    "untidy_alike": "{columns:,} columnas, de {first} a {last}, tienen la misma clase de valor",
    "untidy_groups": "{columns:,} columnas, de {first} a {last}, repiten {groups:,} veces los mismos campos",
    "untidy_sections": "hay filas que solo tienen un título, en {column} ({rows:,} de las vistas)",
    "untidy_labels": "{column} se escribe una vez por grupo y queda en blanco debajo ({rows:,} de las filas vistas)",
    "untidy_records": "los registros están escritos uno debajo de otro ({records:,} vistos)",
    "untidy_named_values": "{values} mezcla clases de valor, y {names} dice qué es cada uno",
    "untidy_on_its_side": "los valores se parecen por filas y no por columnas, así que {column} nombra los campos",
    "untidy_lists": "{column} enumera varios elementos en {lists:,} de las {rows:,} filas vistas",
    "untidy_objects": "hay objetos en {columns}",
    "untidy_json_lists": "hay listas en {column}",
    "untidy_parallel_lists": "las listas de {columns} tienen la misma longitud",
    "untidy_keyed_objects": "las claves de los objetos de {column} son fechas, números o identificadores",
    # Fabric's limits.
    "long_text": "de más de 8 KB, que el punto de conexión SQL corta; se conservan",
    "long_name": "un nombre de más de {limit} caracteres, que el punto de conexión SQL no admite; acórtelo con name",
    "purge_recoverable": (
        "OneLake guarda los archivos eliminados durante 7 días, o el plazo que fije el área de trabajo. Hasta "
        "entonces, lo que elimina una purga se puede recuperar"
    ),
    # Matching.
    "doubtful_pairs": "pares que podrían ser el mismo, y no se han unido",
    "unknown_decisions": "decisiones sobre un registro que no está en los orígenes",
    "not_compared": "registros sin comparar con ningún otro, porque todo lo que comparten es demasiado común",
    "entities_merged": "entidades unidas a otra",
    "entities_split": "entidades que han cedido registros a otra",
    "rejected_before_matching": "filas de {table} rechazadas por su plan, que no se han comparado",
    # Why a run stopped, where no count says it.
    "column_gone": "una columna del plan que el origen no tiene",
    "column_new": "una columna del origen que el plan no tiene",
    "columns_new": "columnas del origen que el plan no tiene",
    "stop_unreadable": "el origen no se puede leer como dice el plan; puede haber cambiado su forma o su codificación",
    "stop_cannot_reshape": "el origen no tiene la forma que el plan espera para reorganizarlo",
    "stop_cannot_add": "las filas nuevas no se pueden añadir a las cargadas, porque sus columnas o su plan son otros",
    "stop_empty_load": "el origen no tiene filas, y sustituiría a filas que tiene la tabla",
    "stop_values_linger": "el plan oculta una columna que aún se ve en versiones anteriores de la tabla; use --purge",
    "stop_other_pseudonyms": "los seudónimos nuevos no coincidirían con los que tiene la tabla",
    "stop_unexplained": "la causa está en la salida de la ejecución, que se omite aquí porque puede citar un valor",
    # The conditions of filters and rules.
    "both": "{first} y {second}",
    "true": "verdadero",
    "false": "falso",
    "condition_group": "({condition})",
    "condition_others": "{count:,} más",
    "condition_not": "no se cumple que ({condition})",
    "condition_equal": "{left} es {right}",
    "condition_unequal": "{left} no es {right}",
    "condition_less": "{left} es menor que {right}",
    "condition_at_most": "{left} es como máximo {right}",
    "condition_more": "{left} es mayor que {right}",
    "condition_at_least": "{left} es como mínimo {right}",
    "condition_between": "{left} está entre {low} y {high}",
    "condition_missing": "{left} no tiene valor",
    "condition_present": "{left} tiene valor",
    "condition_in": "{left} es uno de {values}",
    "condition_not_in": "{left} no es ninguno de {values}",
    "condition_like": "{left} sigue el patrón {right}",
    "condition_unlike": "{left} no sigue el patrón {right}",
    # The review page: its buttons and questions.
    "review_fix_comma": "Coma decimal: 1.234,5",
    "review_fix_point": "Punto decimal: 1,234.5",
    "review_fix_day_first": "Primero el día: 31/12",
    "review_fix_month_first": "Primero el mes: 12/31",
    "review_fix_as_numbers": "Leer como números",
    "review_fix_numbers_and_text": "Leer los números y conservar también el texto",
    "review_fix_as_dates": "Leer como fechas",
    "review_fix_as_months": "Leer como meses",
    "review_fix_remove_limit": "Quitar este límite",
    "review_fix_remove_repeats": "Quitar las repeticiones",
    "review_fix_clear_values": "Vaciar estos valores",
    "review_fix_reject_rows": "Rechazar sus filas",
    "review_fix_clear_them": "Vaciarlos",
    "review_fix_keep_text": "Dejar como texto",
    "review_ask_unit": "Los valores de {column} tienen unidades distintas, que un número no puede guardar.",
    "review_ask_mark": "Los valores de {column} como 1.234 se pueden leer de dos formas. ¿Cuál es la correcta?",
    "review_ask_order": "Los valores de {column} no aclaran el orden. ¿Qué va primero?",
    "review_nothing_replaced": (
        "Reemplazar «{find}» no cambia ningún valor de {column}. El texto se reemplaza antes de leerlo como número "
        "o fecha, así que búsquelo tal como viene en el origen."
    ),
    "review_spelling_set_aside": (
        "Una sugerencia aceptada contiene valores de {column}. Mientras esa columna esté oculta, se apartará y no "
        "se aplicará."
    ),
    "review_settings_lost": "La tabla sería distinta y se quitaría lo que ha configurado para: {settings}.",
    "review_settings_and_masks_lost": "{settings} Atención. {masks}",
    "review_masks_lost": "Los valores de {columns} podrían dejar de estar ocultos, en la columna en que queden.",
    # The review page: why it did not do what was asked.
    "review_untranslated": "No se ha podido hacer. El motivo, en inglés: {error}",
    "review_outdated": "El plan se ha cambiado en otra pestaña. Esta ya lo muestra.",
    "review_file_changed": "Otro programa ha cambiado {path}, así que no se ha guardado.",
    "review_source_changed": (
        "{source} ha cambiado desde que empezó la revisión, así que la vista previa está desfasada. No se ha "
        "escrito nada. Guarde el plan y vuelva a revisarlo."
    ),
    "review_already_running": "Ya hay una limpieza en marcha.",
    "review_clean_failed": "La limpieza ha fallado. El terminal dice por qué.",
    "review_fixed_key": "{key} indica qué se escribe, así que no se puede cambiar durante una revisión.",
    "review_way_gone": "Esa forma de reorganizar la tabla ya no se sugiere.",
    "review_no_such_column": "Ya no hay ninguna columna {column}.",
    "review_name_taken": "Ya hay una columna llamada {name}. Elija otro nombre.",
    "review_name_in_source": (
        "{name} es el nombre de otra columna en el origen, y el plan aún puede referirse a ella así."
    ),
    "review_bad_name": (
        "Un nombre no puede estar vacío ni llevar espacios o los signos , ; {{ }} ( ) =. Una las palabras con _, "
        "como en fecha_alta."
    ),
    "review_compared_as_text": (
        "{column} es texto, donde 9 va después de 10. Póngale antes un tipo de número o de fecha."
    ),
    "review_write_like": "«{value}» no encaja en el tipo de la columna. Escríbalo como {example}.",
    "review_min_above_max": "El mínimo, {low}, es mayor que el máximo, {high}, así que ningún valor sería válido.",
    "review_limits_need_order": "Solo los números y las fechas pueden tener mínimo o máximo. Quite antes esos límites.",
    "review_cap_needs_limit": "Los valores solo se pueden ajustar al límite si la columna tiene un mínimo o un máximo.",
    "review_last_needs_order": (
        "Para conservar la última fila de cada clave, elija antes una columna por la que ordenarlas."
    ),
    "review_split_needs_names": "Ponga un nombre a cada parte: al menos dos, separados por comas.",
    "review_unit_and_protect": (
        "Esta sugerencia convierte toda la columna en números, así que no puede dejar intactos los valores protegidos."
    ),
    "review_bad_limit": "Escriba un número de filas, como 100, o un porcentaje, como 5%.",
    "review_bad_encoding": "Esa codificación no existe. Pruebe con utf-8, utf-16, cp1252 o cp1250.",
    "review_bad_row_number": (
        "Escriba un número entero. Una cabecera ocupa de 1 a 10 filas, y la fila de cabecera 0 significa que no hay."
    ),
    "review_has_header": (
        "La línea {line} del archivo es claramente su cabecera, así que no se puede leer como si no tuviera."
    ),
    "review_bad_regex": "Eso no es una expresión regular. Para buscar un signo como ( o +, ponga \\ delante.",
    "review_bad_formula": (
        "La fórmula está incompleta. Revise los paréntesis y las comillas, y ponga entre `acentos graves` los "
        "nombres con espacios."
    ),
    "review_unknown_in_formula": "{step} necesita la columna {column}, y no habría ninguna con ese nombre.",
    # The review page: mistakes in a plan's text.
    "review_did_you_mean": "¿Quería decir {word}?",
    "review_choose_from": "Elija entre {choices}.",
    "review_unknown_key": "Aquí no existe el ajuste {key}. {hint}",
    "review_bad_choice": "{key} no puede ser {value}. {hint}",
    "review_not_in_source": "El origen no tiene ninguna columna {column}. {hint}",
    "review_column_unlisted": (
        "El origen tiene la columna {column}, así que el plan debe incluirla. Para dejarla fuera del resultado, "
        "póngale drop: true."
    ),
    "review_quote_decimal": 'Ponga este tipo entre comillas, porque lleva una coma: type: "decimal(18,2)".',
    "review_space_after_colon": "Ponga un espacio después de los dos puntos que siguen a {key}.",
    "review_yaml_tab": "Esta línea tiene un tabulador. Sangre con espacios.",
    "review_yaml_repeated_key": "Esta línea repite un nombre que ya está en su sección. Junte las dos entradas.",
    "review_yaml_backslash": (
        "Entre comillas dobles, \\ tiene un significado especial. Ponga este valor entre comillas simples."
    ),
    "review_yaml_unclosed": "El signo {opener} de esta línea no se cierra. Añada {closer}.",
    "review_yaml_commas": (
        "Dentro de llaves o corchetes, separe las entradas con comas y entrecomille los valores que lleven dos "
        "puntos, comas o signos."
    ),
    "review_yaml_no_colon": "A esta línea le faltan los dos puntos y un espacio tras el nombre, como en nombre: valor.",
    "review_yaml_needs_quotes": (
        "Ponga todo el valor entre comillas dobles, porque lleva dos puntos o empieza por un signo."
    ),
    "review_yaml_indent": "Esta línea no tiene la misma sangría que las demás de su sección. Alinéela con ellas.",
    "review_colon_after": "Ponga dos puntos después de {key}, antes de su valor.",
    # The page of doubtful pairs.
    "review_contradiction": (
        "No se ha guardado la respuesta. Junto con las demás, haría que {left} y {right} fueran a la vez el mismo y "
        "distintos. Cambie antes una de ellas, aquí o en {file}."
    ),
    "review_pair_is_gone": "Ese par ya no está en duda, así que no se ha guardado nada.",
    "review_match_is_running": "Hay un cotejo en marcha. Espere a que termine.",
    "review_decisions_not_utf8": "{file} no es texto en UTF-8. Guárdelo como CSV en UTF-8.",
    "review_match_failed": "El cotejo ha fallado. El terminal indica el motivo. Sus respuestas están guardadas.",
}
