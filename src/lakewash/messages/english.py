"""The English wording of every message, by id.

Each is a template for `str.format`: `{name}` is a parameter, `{count:,}` a count, and `{{` a brace.
"""

ENGLISH = {
    # Ways to join messages.
    "joined": "{first}; {second}",
    "either": "{first} or {second}",
    "with_advice": "{problem}. {advice}",
    # What was done with the values or rows.
    "flagged": "flagged",
    "cleared": "cleared",
    "replaced": "replaced",
    "capped": "capped",
    "rejected": "rejected",
    "failed": "the plan says on_invalid: fail",
    # Text.
    "trimmed": "white space or invisible characters removed",
    "blank": "blank, so made null",
    "missing_markers": "missing markers made null",
    "ambiguous_marker": "may be real values or missing markers, so they are kept",
    "list_the_markers": "To clear them, list them, as in {{missing: [NA]}}",
    "mojibake_repaired": "wrongly decoded characters repaired",
    "lost_letters": "letters already lost in the source (U+FFFD); kept",
    "mojibake_left": "wrongly decoded text that repair does not list; kept",
    "replaced_by_plan": "replaced as the plan says",
    "extracted": "cut down by extract",
    "lower_case": "put in lower case",
    "upper_case": "put in upper case",
    "title_case": "put in title case",
    # Types and validation.
    "parsed": "read as {type}",
    "normalised": "written in the standard form",
    "unreadable": "not readable as {type}",
    "unreadable_drift": (
        "values that are not readable as {type}, and may be real data; to keep them, make the type text; to clear "
        "them, list them under missing or add on_invalid: clear"
    ),
    "values_do_not_fit": "values that do not fit {type}; widen the type",
    "invalid_spanish_id": "not a valid spanish_id",
    "invalid_email": "not a valid email",
    "invalid_phone": "not a valid phone",
    "invalid_for_kind": "not a valid {type}",
    "required": "missing, but required",
    "below_min": "below {limit}",
    "above_max": "above {limit}",
    "not_allowed": "not among the allowed values",
    "not_of_pattern": "not of the plan's pattern",
    "too_short": "shorter than {length}",
    "too_long": "longer than {length}",
    "not_unique": "shared with another row",
    "filled": "filled",
    "filled_with_median": "filled with the median",
    "filled_with_mean": "filled with the mean",
    "filled_with_mode": "filled with the mode",
    "outliers": "outliers; {outcome}",
    # Whole columns, and the plan's limits.
    "often_missing": "missing, over {share} of the rows",
    "renamed_for_delta": "renamed from {name!r}, which Delta refuses",
    "new_column": "a new column, passed through",
    "invisible_column": "{type} values, which pass through but which Fabric's SQL endpoint and Direct Lake do not show",
    "invalid_values": "invalid values",
    "missing_values": "missing values",
    "rejected_rows": "rejected rows",
    "over_limit": "{what}, over the limit {section}: {{{name}: {limit}}}",
    # Numbers.
    "numbers_do_not_fit": "numbers that do not fit {type}; widen the type",
    "leading_zeros": "leading zeros, which a number would lose; make the type text",
    "unknown_mark_or_unit": "numbers whose decimal mark or unit the plan does not give",
    "no_percent_sign": "no value has the unit %, so 0.15 may now mean 15%",
    "bare_among_percentages": (
        'numbers with no % beside percentages, so 1 may mean 100%; if it means 1%, write replace: [{{text: "%"}}] in '
        "place of unit"
    ),
    "written_as_codes": "numbers written as codes are; make the type text, or if they are amounts add measure: true",
    "assumed_decimal": (
        'read with the decimal mark "{mark}", which few or no values of this column prove; decimal sets it'
    ),
    "decimal_mark_changed": (
        'the decimal mark seems to be "{found}", but the plan says decimal: "{planned}"; if only these values are '
        "wrong, mend them with replace"
    ),
    "shortened_numbers": "long numbers whose last digits a spreadsheet may have dropped; kept",
    "rounded": "more digits than a double holds; rounded",
    "ambiguous_decimal": "could be thousands or decimals, so the column stays text",
    "choose_decimal_mark": "To settle it, write {lines}, and mend with replace any value that shows the other mark",
    "unit_on_some": "have a unit that the others lack, so the column stays text. If all share it, write {lines}",
    "mixed_units": "mixed units, so the column stays text",
    "read_numbers_and_keep_text": "To read the numbers and keep the text too, write {lines}",
    "not_numbers": "not numbers, and may be real data, so the column stays text",
    "clear_them": "To clear them, write {lines}",
    "may_be_codes": "may be codes, so the column stays text. If they are amounts, write {lines}",
    # Dates.
    "unlisted_date_format": "dates in a format that the plan does not list",
    "times_in_dates": "times of day, which a date would lose; make the type timestamp",
    "date_order_changed": (
        "the order of day and month seems to have changed; the plan says {format}; if only these values are wrong, "
        "mend them with replace"
    ),
    "day_first_assumed": "day first is assumed",
    "month_first_assumed": "month first is assumed",
    "write_other_order": "For the other order, write formats: [{format}]",
    "two_digit_years": "two-digit years, read as {first} to {last}; latest_year sets the range",
    "excel_day_numbers": "Excel day numbers read as dates",
    "doubled_separator": "dates with a doubled separator, read as if it were single",
    "cut_to_microsecond": "times cut to the microsecond, the finest that Delta holds",
    "other_day_in_utc": "times whose day in UTC is not the day that was written",
    "placeholder_dates": "dates that systems use for unknown or never; kept",
    "before_1900": "before 1900; kept",
    "in_the_future": "in the future; kept",
    "ambiguous_order": "dates whose order of day, month and year is in doubt, so the column stays text",
    "choose_date_order": (
        "To settle it, write {{type: date, formats: [dd/MM/yyyy]}}, or the right order, such as MM/dd/yyyy or "
        "yy-MM-dd. Mend any values in another order with replace"
    ),
    "not_dates": "not dates, and may be real data, so the column stays text",
    "codes_or_dates": "values that may be codes, or dates of either century, so the column stays text",
    "read_as_dates": "To read them as dates, write {{type: date}}; latest_year sets the range",
    "times_without_offset": "times with no offset beside times with one, so the column stays text",
    "read_times_as_utc": "If they are in UTC, write {lines}. Otherwise also give the plan a timezone",
    # Whole rows.
    "malformed_rows": "rows that do not fit the columns; rejected",
    "empty_rows": "empty rows; rejected",
    "filtered_rows": "rows left out by the filter; rejected",
    "mostly_malformed": "most rows do not fit the columns, so the file is probably not being read as it was written",
    "no_rows_kept": "every row would be rejected, which would leave an empty table",
    "rule_broken": "rows that break the rule {rule}",
    "rule_failed": "rows that break the rule {rule}, which has on_invalid: fail",
    "derive_failed": "rows where {name} is null for a division by zero, an overflow or a cast that does not fit",
    # Duplicates.
    "first_row": "first",
    "last_row": "last",
    "sorted_as_text": "numbers or dates that order_by would sort as text; give the column a type",
    "repeats_kept": "exact repeats; kept, as they may be real",
    "remove_repeats": "To remove them, write keep: distinct under duplicates",
    "repeats_rejected": "exact repeats; rejected",
    "too_many_repeats": (
        "exact repeats, too many to be sure that the key identifies a row. If they are real, write keep: all under "
        "duplicates and under overlap. To reject them, remove assumed under duplicates"
    ),
    "shared_key_kept": (
        "rows that share a key but differ; kept. To keep one, write keep: last and order_by under duplicates"
    ),
    "shared_key_rejected": "rows that share a key with the {kept} one; rejected",
    "ties_in_order": "ties in the order, settled by the smallest original values",
    "winner_filtered": "rows whose key's {kept} row was left out by the filter; rejected",
    "choose_filter_order": (
        "rows that would be kept only because the filter leaves out the {kept} row of their key. Say which step comes "
        "first under duplicates: filter: after removes the key, and filter: before keeps these rows"
    ),
    # Appending to a table.
    "judged_across_files": "the plan judges each row by those of other files",
    "repeats_need_files": "only the original files can tell whether some new rows repeat loaded ones",
    "keys_need_files": "some new rows have the keys of loaded ones, and the plan keeps only one",
    "rows_already_loaded": "rows that an earlier load already brought; rejected",
    "keys_already_loaded": "keys that an earlier load already brought; kept",
    "rows_like_loaded": "rows like ones that the table has; kept, as they may be real",
    "source_already_loaded": (
        "rows that the table already has from this same source; use --replace, or give the plan a key"
    ),
    "source_changed": "added from a path that an earlier load came from. If this file corrects that one, use --replace",
    "keys_with_other_values": "keys that the table has with other values",
    "masked_key": "rows whose key the table may already have; a masked or dropped key cannot show that",
    "unique_already_loaded": "values that must be unique, but that the table already has",
    "unique_hidden": (
        "values that must be unique, and that the table may already have; a masked, dropped or nested column cannot "
        "show that"
    ),
    "outranked_by_filtered": "rows that the filtered rows of other loads may outrank, under filter: after",
    "filtered_with_loaded_keys": "rows that the filter leaves out, with keys that the table has",
    "clean_all_together": "To choose, clean all the files together with --replace",
    # Reading a file.
    "read_as_windows_1252": (
        "The text is not Unicode and was read as Windows-1252. If letters look wrong, set `read.encoding`."
    ),
    "empty_lines_skipped": "Lines with no values are not rows, and were skipped.",
    "blank_lines_skipped": "Blank lines are not rows, and were skipped.",
    "quoted_rows": (
        "These quoted fields hold what look like whole rows. If quotes are ordinary text here, set `read.quote: none`."
    ),
    "titles_skipped": "Lines above the table were skipped. If the header is among them, set `read.header_row`.",
    "two_header_rows": (
        "The header takes two rows, joined into one name for each column. If not, set `read.header_rows: 1`."
    ),
    "header_assumed": "The first row was taken as the header. If it is data, set `read.header_row: 0`.",
    "no_header": "The first row reads as data, so columns are named by position. If not, set `read.header_row`.",
    "all_rows_short": (
        "The rows have fewer fields than the header, so its last columns are empty. To reject such rows, set "
        "`read.short_rows: reject`."
    ),
    "too_few_fields": (
        "These rows have too few fields. If the missing ones are always the last, set `read.short_rows: pad`."
    ),
    "too_many_fields": (
        "These rows have more fields than the header. A value that holds the separator needs quotes. If the header "
        "lacks names, set `read.unnamed_columns` to `first` or `last`."
    ),
    "unquoted_decimal_commas": (
        "These rows have more fields than the header, and a comma between digits that may be a decimal mark. If it is,"
        " save the file with semicolons or with its numbers in quotes. If the header lacks names, set "
        "`read.unnamed_columns` to `first` or `last`."
    ),
    "extra_separators": "These rows end in extra separators, and may have been pushed out of their columns.",
    "unpaired_quotes": (
        "These rows have quotes that do not pair up. If quotes are ordinary text in this file, set `read.quote: none`."
    ),
    "repeated_header": "These rows repeat the header.",
    "invalid_json_rows": "These rows are not valid JSON objects, or give a key twice.",
    "totals_skipped": ("Rows that add up other rows were skipped. To read them as data, set `read.footer_rows: 0`."),
    "footer_skipped": "Lines under the table were skipped. To read them as data, set `read.footer_rows: 0`.",
    "labelled_totals_kept": (
        "Rows labelled as totals were kept, since their numbers do not prove it. If they are totals, leave them out "
        "with `filter`, or with `read.footer_rows` if they come last."
    ),
    "possible_totals_kept": (
        "Rows that add up other rows were kept, since they could be data. If they are totals, leave them out "
        "with `filter`, or with `read.footer_rows` if they come last."
    ),
    "skipped_lines_stored": "The skipped lines are stored in {table}.",
    "untidy_column_name": "Column {position} had white space around its name, or accents as separate characters.",
    "repeated_column_name": "Column {position} has a name that is already in use.",
    "no_column_name": "Column {position} has no name.",
    "numbers_stored_as_text": (
        "Some numbers are stored as text with a mark that may be decimal or may group thousands. The true numbers "
        "beside them are written with a decimal point, which says nothing about that text: check it."
    ),
    "swapped_dates": (
        "No true date is after the 12th, and the dates held as text all are, so Excel may have swapped day and month. "
        "Give the true dates the format yyyy-dd-MM if it did, and yyyy-MM-dd if not."
    ),
    "nanoseconds_dropped": "Delta keeps timestamps to the microsecond, so the nanoseconds were dropped.",
    "formulas_without_result": (
        "Formulas saved with no result were read as their text. Open and save the workbook in Excel."
    ),
    "json_keys_skipped": "The rows are the list under one key, and the other keys were skipped. See `read.records`.",
    # Reading a folder.
    "files_superseded": "files that a later one of their period replaces; left out",
    "empty_files": "Some files hold no rows.",
    "column_not_in_all_files": "Some files lack this column, so it is null in their rows.",
    "types_differ": "The files give this column different types. It was read as {type}.",
    "files_differ": "The files differ in `{setting}`. Each was read in its own way.",
    "files_skipped": "Subfolders and files of other kinds were not read. A glob can take them in.",
    "mark_only_in_other_files": (
        "Only files that were saved in another way show this column's decimal mark. Clean them apart."
    ),
    # Suggestions.
    "suggestions_waiting": "suggested repairs, not applied. Accept them in the plan, or use --accept-suggestions",
    "respelled": "respelled as suggested",
    "unit_removed": "unit removed as suggested",
    "unlisted_ending": "numbers with an ending that the accepted suggestion does not list",
    "given_agreed_value": "given the value that the rows like them agree on",
    "probable_duplicates": "probable duplicates; marked and kept",
    # The evidence for a suggestion.
    "style_variants": "case, accents or spacing: {count:,}",
    "lost_letter_variants": "lost letters: {count:,}",
    "abbreviated_variants": "abbreviated: {count:,}",
    "mistyped_variants": "mistyped: {count:,}",
    "variant_example": "'{variant}' is in {variant_rows:,} and '{usual}' in {usual_rows:,} of the rows",
    "dependency_holds": "holds in {rows:,} rows",
    "dependency_broken": "broken in {rows:,}",
    "dependency_blank": "blank in {rows:,}",
    "dependency_example": "'{key}' has '{usual}' in {usual_rows:,} and '{other}' in {other_rows:,}",
    "one_unit": "{count:,} numbers are in {unit}, and none in another unit",
    "stray_text_dropped": "{count:,} have other text after it, which is dropped",
    "no_number_cleared": "{count:,} values with no number are cleared",
    "evidence_in_plan": "the evidence is in the plan, from the table that it was proposed for",
    # Dimensions and facts.
    "rows_without_key": "rows of {table} with no key, so no member",
    "absent_members": "members that {table} no longer has; kept with their keys",
    "latest_value_taken": "members with several values; the row with the latest {column} was taken",
    "commonest_value_taken": "members with several values; the commonest of the fullest rows was taken",
    "not_in_dimension": "rows whose {columns} is not in {dimension}; given {key}",
    "no_dimension_key": "rows with no {columns}; given {key}",
    "keys_alike": (
        "members whose keys differ from another's only in case or trailing spaces, which Power BI takes for the same; "
        "kept apart"
    ),
    "tied_versions": "members with different versions at the same {column}; one was taken for each time",
    "undated_versions": "members with a row that has no {column}; it was taken as their earliest version",
    "kept_history": "earlier changes that {table} no longer has; kept in the history",
    "no_version_then": (
        "rows whose {column} is before their member's first version in {dimension}, or after its delete; given {key}"
    ),
    "too_many_unmatched": "rows that find nothing in {dimension}, more than the {limit} that max_unmatched allows",
    # Merges.
    "merge_no_key": "changes without a key; rejected",
    "merge_bad_key": "changes whose key is unreadable or invalid; rejected",
    "merge_bad_order": "changes whose order_by is unreadable or invalid; rejected",
    "merge_undated_delete": "deletes without an order_by; rejected, so their keys were not deleted",
    "merge_no_order": "changes without an order_by; taken for the oldest of their key",
    "merge_unsortable": "order_by is text that does not sort by time. Give the column a type in the plan",
    "merge_ties": (
        "keys whose latest changes have the same order but other values; the greatest values won. "
        "Add a column to order_by, or write ties: last under merge"
    ),
    "merge_late_snapshot": "rows of {file}, a snapshot older than one that the table has; they changed no row",
    "merge_absent_kept": (
        "keys that {file} seems to lack were not deleted, since it has rejected rows whose key cannot be read"
    ),
    "merge_absent": "keys deleted because {file} lacks them",
    "merge_read_whole": "rows read from the whole source, since its changes after version {version} cannot be read",
    "merge_undecided": (
        "keys have different changes, and nothing says which is the latest. "
        "Give order_by, or put a date or a number in the files' names"
    ),
    "merge_uneven_order": "order_by has codes of different lengths, which may not sort by time. Make it a number",
    "merge_late_file": "files that by their names come before {file}; their changes do not replace its own",
    "merge_unordered_snapshots": (
        "nothing says whether {file} or {other} is the later snapshot. Each file is taken for a whole snapshot, "
        "and needs a date or a number in its name"
    ),
    "merge_too_many_absent": (
        "the snapshot lacks more of the table's {rows:,} keys than max_deleted allows, which is {limit}. "
        "If it is complete, raise max_deleted"
    ),
    "merge_unknown_absent": (
        "keys are no longer in the source, and its log does not say whether they were deleted. "
        "Write snapshot: true to delete them, or snapshot: false to keep them"
    ),
    # Loads that overlap.
    "in_files": "{what} (in {files})",
    "files_and_more": "{files} and {more:,} more",
    "file_repeats_rows": "repeats rows of earlier files",
    "say_how_files_overlap": (
        "Add one of these lines to the plan: overlap: {{keep: most}} keeps a row as often as any one file has it, "
        "overlap: {{keep: latest}} keeps only the latest file, and overlap: {{keep: all}} keeps every file's rows"
    ),
    "keep_all_or_clean_together": (
        "A masked, dropped or nested column cannot show whether they are the same. If they are new, add overlap: "
        "{{keep: all}} to the plan. If not, clean all the files together with --replace"
    ),
    "overlap_rejected": "rows that an earlier file already has; rejected",
    "overlap_hidden": "rows that the table may already have; a masked, dropped or nested column cannot show that",
    "overlap_differs_in_hidden": "rows that differ from an earlier file's only in a masked or dropped column; kept",
    # References and corrections.
    "orphans_keep": "rows whose parent is missing ({reference}) were kept",
    "orphans_reject": "rows whose parent is missing ({reference}) are rejected until it arrives",
    "orphans_fail": "rows whose parent is missing ({reference})",
    "orphans_returned": "rejected rows came back, since their parent has arrived",
    "corrections_stale": (
        "corrections were not applied, since their rows have changed in the source, have left it, "
        "or cannot be told from others"
    ),
    "corrections_hidden": "corrections were given up, since they hold values that the plan now masks or drops",
    "corrections_still_rejected": "corrected rows are still rejected",
    "corrections_not_rejected": "rows of the file were left as exported, and are no longer among the rejects",
    # Reshaping.
    "reshape_fill_down": "blanks filled from above; listed in _changes",
    "reshape_heading": "heading rows turned into this column; listed in _changes",
    "reshape_left_out": "values left out of the unpivot; listed in _changes",
    "reshape_no_values": "rows with no value to unpivot; listed in _changes",
    "reshape_blank_cells": "blank cells that make no row",
    # A table's history of runs.
    "volume_drop": "a drop in rows to {rows:,}, from a usual {usual:,} or more",
    "volume_drop_in_file": "a drop in one file's rows to {rows:,}, from a usual {usual:,} or more",
    "volume_surge": "a rise in rows to {rows:,}, when recent loads had at most {most:,}",
    "no_new_data": "a gap of {gap} with no new data",
    "late_data": "a gap of {gap} before this new data",
    "beyond_usual_gap": "{what}, far beyond the table's usual one",
    "newest_too_old": "the age of the newest date",
    "minutes": "{count:,} minutes",
    "hours": "{count:,} hours",
    "days": "{count:,} days",
    # Models.
    "model_key_repeats": "rows that share their key ({key}) with another",
    "model_key_is_null": "rows with a null in their key ({key})",
    # Time zones, pseudonyms and aliases.
    "repeated_hour": "times that came twice in {zone}, as the clocks went back; taken as the first",
    "skipped_hour": "times that never came in {zone}, as the clocks went forward; moved forward with them",
    "other_day_in_zone": "times whose day in {zone} is not the day that was written",
    "day_in_zone": "times that were read as their day in {zone}",
    "alias_conflict": "rows with different values under two of its names; the first is kept, the other in _changes",
    # Text files.
    "one_column_of_fields": (
        "The file was read as one column, but its lines seem to hold several fields. Set `read.separator` or "
        "`read.widths`, or `read.separator: none` if it is one column."
    ),
    "several_header_rows": (
        "The header takes several rows, joined into one name for each column. If not, set `read.header_rows`."
    ),
    "metadata_skipped": (
        "Lines under the header that describe the columns were skipped. To read them as data, set "
        "`read.metadata_rows: 0`."
    ),
    "rows_trimmed": (
        "The file leaves out the empty fields at the end of a row, so short rows were filled with nulls. To reject "
        "them, set `read.short_rows: reject`."
    ),
    "across_columns": "These rows have a word across two columns. If the columns have moved, change `read.widths`.",
    "comments_skipped": "Comment lines among the rows were skipped. To reject them, set `read.footer_rows: 0`.",
    # Workbooks, archives, XML and JSON.
    "other_sheets": (
        'The workbook has other sheets, which were not read. Set `read.sheet` to one of them, or to "*" for all.'
    ),
    "other_members": "The zip archive has other files, which were not read. To read one, set `read.member`.",
    "column_not_in_all_parts": "Some sheets or files lack this column, so it is null in their rows.",
    "merged_cells_filled": "Merged cells gave their value to each row that they span.",
    "merged_numbers_filled": (
        "Merged cells gave their number to each row that they span, so a sum counts it several times. "
        "To keep it in the first row only, set `read.merged_cells: first`."
    ),
    # Months, epochs, flags and magnitudes.
    "end_of_day": "times of 24:00, read as the start of the next day",
    "may_be_months": (
        "may be months, days or codes, so the column stays text. To read each as the first day of its month, write "
        "{{type: date}}"
    ),
    "flags_moved": "flags moved to a column of their own",
    "multiplied_out": "magnitudes multiplied out",
    "magnitudes": "{count:,} numbers have a magnitude, and would be multiplied: {meanings}",
    "codes_among_integers": (
        "codes with letters, which an integer would lose; to keep them, make the type text; to clear them, add "
        "on_invalid: clear"
    ),
    "list_these_markers": "To clear them, rename could_be_missing to missing in the plan",
    "text_for_leading_zeros": "kept as text, since some values have leading zeros, which a number would lose",
    "text_for_codes": "kept as text, since the values are written as codes are, and a number would change them",
    "text_for_affixes": (
        "kept as text, since the numbers have units or signs that may change their meaning; a suggestion, or extract,"
        " can read them"
    ),
    "text_for_not_dates": (
        "kept as text, since too many values are not dates that exist, in a format that is detected; type and formats"
        " can read them"
    ),
    # Reshaping.
    "untidy": "The table looks untidy: {evidence}. --reshape would apply {steps}; see reshape_suggestions in the plan.",
    "untidy_see_plan": "the plan says why",
    "untidy_periods": "the headers of {columns:,} columns, from {first} to {last}, are periods",
    "untidy_numbered": "the headers of {columns:,} columns, from {first} to {last}, differ only by a number",
    "untidy_alike": "{columns:,} columns, from {first} to {last}, hold the same sort of value",
    "untidy_groups": "{columns:,} columns, from {first} to {last}, repeat the same fields {groups:,} times",
    "untidy_sections": "some rows have only a heading, in {column} ({rows:,} of those seen)",
    "untidy_labels": "{column} is written once for each group, and is blank below ({rows:,} of the rows seen)",
    "untidy_records": "records are written one under another ({records:,} seen)",
    "untidy_named_values": "{values} mixes kinds of value, and {names} says what each is",
    "untidy_on_its_side": "values are alike along the rows and not down the columns, so {column} names the fields",
    "untidy_lists": "{column} lists several items in {lists:,} of the {rows:,} rows seen",
    "untidy_objects": "there are objects in {columns}",
    "untidy_json_lists": "there are lists in {column}",
    "untidy_parallel_lists": "the lists in {columns} are as long as each other",
    "untidy_keyed_objects": "the keys of the objects in {column} are dates, numbers or ids",
    # Fabric's limits.
    "long_text": "over 8 KB, which the SQL endpoint cuts; kept",
    "long_name": "a name of over {limit} characters, which the SQL endpoint cannot use; shorten it with name",
    "purge_recoverable": (
        "OneLake keeps deleted files for 7 days, or as long as the workspace is set to. Until then, what a purge "
        "deletes can be recovered"
    ),
    # Matching.
    "doubtful_pairs": "pairs that might be the same, and were not merged",
    "unknown_decisions": "decisions about a record that the sources do not have",
    "not_compared": "records compared with no other, since all that they share is too common",
    "entities_merged": "entities merged into another",
    "entities_split": "entities that lost records to another",
    "rejected_before_matching": "rows of {table} rejected by its plan, and so not matched",
    # Why a run stopped, where no count says it.
    "column_gone": "a column of the plan that the source does not have",
    "column_new": "a column of the source that the plan does not have",
    "columns_new": "columns of the source that the plan does not have",
    "stop_unreadable": "the source cannot be read as the plan says; its layout or its encoding may have changed",
    "stop_cannot_reshape": "the source does not have the layout that the plan reshapes",
    "stop_cannot_add": "the new rows cannot be added to the loaded ones, since their columns or their plan differ",
    "stop_empty_load": "the source has no rows, and would replace rows that the table has",
    "stop_values_linger": "the plan hides a column that earlier versions of the table still show; use --purge",
    "stop_other_pseudonyms": "the new pseudonyms would not match those that the table has",
    "stop_unexplained": "the cause is in what the run printed, which is left out here since it may quote a value",
    # The conditions of filters and rules.
    "both": "{first} and {second}",
    "true": "true",
    "false": "false",
    "condition_group": "({condition})",
    "condition_others": "{count:,} more",
    "condition_not": "it is not so that ({condition})",
    "condition_equal": "{left} is {right}",
    "condition_unequal": "{left} is not {right}",
    "condition_less": "{left} is less than {right}",
    "condition_at_most": "{left} is at most {right}",
    "condition_more": "{left} is more than {right}",
    "condition_at_least": "{left} is at least {right}",
    "condition_between": "{left} is from {low} to {high}",
    "condition_missing": "{left} has no value",
    "condition_present": "{left} has a value",
    "condition_in": "{left} is one of {values}",
    "condition_not_in": "{left} is none of {values}",
    "condition_like": "{left} fits the pattern {right}",
    "condition_unlike": "{left} does not fit the pattern {right}",
    # The review page: its buttons and questions.
    "review_fix_comma": "Decimal comma: 1.234,5",
    "review_fix_point": "Decimal point: 1,234.5",
    "review_fix_day_first": "Day first: 31/12",
    "review_fix_month_first": "Month first: 12/31",
    "review_fix_as_numbers": "Read as numbers",
    "review_fix_numbers_and_text": "Read the numbers, and keep the text too",
    "review_fix_as_dates": "Read as dates",
    "review_fix_as_months": "Read as months",
    "review_fix_remove_limit": "Remove this limit",
    "review_fix_remove_repeats": "Remove the repeats",
    "review_fix_clear_values": "Clear these values",
    "review_fix_reject_rows": "Reject their rows",
    "review_fix_clear_them": "Clear them",
    "review_fix_keep_text": "Keep as text",
    "review_ask_unit": "The values of {column} have different units, which a number cannot hold.",
    "review_ask_mark": "Values of {column} such as 1.234 can be read in two ways. Which is meant?",
    "review_ask_order": "The values of {column} do not settle the order. Which comes first?",
    "review_nothing_replaced": (
        "Replacing “{find}” changes no value of {column}. Text is replaced before it is read as a number or a date,"
        " so look for it as the source has it."
    ),
    "review_spelling_set_aside": (
        "An accepted suggestion holds values of {column}. While that column is hidden, it will be set aside and not"
        " applied."
    ),
    "review_settings_lost": (
        "The table would then be different, and what you have set for these would be removed: {settings}."
    ),
    "review_settings_and_masks_lost": "{settings} {masks}",
    "review_masks_lost": "The values of {columns} may no longer be hidden, in whichever column they then are.",
    # The review page: why it did not do what was asked.
    "review_untranslated": "{error}",
    "review_outdated": "The plan was changed in another tab. This one now shows it.",
    "review_file_changed": "{path} has been changed by another program, so it was not saved.",
    "review_source_changed": (
        "{source} has changed since the review began, so the preview is out of date. Nothing was written. Save the "
        "plan and review it again."
    ),
    "review_already_running": "A clean is already running.",
    "review_clean_failed": "The clean failed. The terminal says why.",
    "review_fixed_key": "{key} says what is written, so it cannot change during a review.",
    "review_way_gone": "That way to reshape the table is no longer suggested.",
    "review_no_such_column": "There is no longer a column {column}.",
    "review_name_taken": "There is already a column called {name}. Choose another name.",
    "review_name_in_source": "{name} is the source's name for another column, which the plan can still refer to by it.",
    "review_bad_name": (
        "A name cannot be empty, or hold spaces or any of , ; {{ }} ( ) =. Join words with _, as in first_name."
    ),
    "review_compared_as_text": "{column} is text, in which 9 comes after 10. Give it a number or date type first.",
    "review_write_like": "“{value}” does not fit the column's type. Write it like {example}.",
    "review_min_above_max": "The minimum, {low}, is above the maximum, {high}, so no value would be valid.",
    "review_limits_need_order": "Only numbers and dates can have a minimum or a maximum. Remove those limits first.",
    "review_cap_needs_limit": "Values can be capped only if the column has a minimum or a maximum.",
    "review_last_needs_order": "To keep the last row of each key, first choose a column to order them by.",
    "review_split_needs_names": "Give a name for each piece: at least two, with commas between them.",
    "review_unit_and_protect": (
        "This suggestion makes numbers of the whole column, so it cannot leave the protected values as they are."
    ),
    "review_bad_limit": "Write a number of rows, such as 100, or a share, such as 5%.",
    "review_bad_encoding": "That is not a known encoding. Try utf-8, utf-16, cp1252 or cp1250.",
    "review_bad_row_number": (
        "Write a whole number. A header takes from 1 to 10 rows, and a header row of 0 means that there is none."
    ),
    "review_has_header": "Line {line} of the file is plainly its header, so it cannot be read as having none.",
    "review_bad_regex": "That is not a regular expression. To find a sign such as ( or +, put \\ before it.",
    "review_bad_formula": (
        "The formula is incomplete. Check its brackets and quotes, and put a name that has spaces in `backticks`."
    ),
    "review_unknown_in_formula": "{step} needs the column {column}, and there would be none of that name.",
    # The review page: mistakes in a plan's text.
    "review_did_you_mean": "Did you mean {word}?",
    "review_choose_from": "Choose from {choices}.",
    "review_unknown_key": "There is no setting {key} here. {hint}",
    "review_bad_choice": "{key} cannot be {value}. {hint}",
    "review_not_in_source": "The source has no column {column}. {hint}",
    "review_column_unlisted": (
        "The source has the column {column}, so the plan must list it. To leave it out of the result, give it drop:"
        " true."
    ),
    "review_quote_decimal": 'Put this type in quotes, because of its comma: type: "decimal(18,2)".',
    "review_space_after_colon": "Put a space after the colon that follows {key}.",
    "review_yaml_tab": "This line has a tab. Indent with spaces.",
    "review_yaml_repeated_key": "This line repeats a name that its section already has. Put the two entries together.",
    "review_yaml_backslash": "Between double quotes, \\ has a meaning of its own. Put this value in single quotes.",
    "review_yaml_unclosed": "The {opener} on this line is never closed. Add a {closer}.",
    "review_yaml_commas": (
        "Inside brackets, put commas between the entries, and quotes around a value that has a colon, a comma or a "
        "sign."
    ),
    "review_yaml_no_colon": "This line needs a colon and a space after its name, as in name: value.",
    "review_yaml_needs_quotes": "Put the whole value in double quotes, since it has a colon or starts with a sign.",
    "review_yaml_indent": "This line is not indented like the others of its section. Line it up with them.",
    "review_colon_after": "Put a colon after {key}, before its value.",
    # The page of doubtful pairs.
    "review_contradiction": (
        "That answer was not saved. With your other answers, it would make {left} and {right} both the same and "
        "different. Change one of those first, here or in {file}."
    ),
    "review_pair_is_gone": "That pair is no longer in doubt, so nothing was saved.",
    "review_match_is_running": "A match is running. Wait until it ends.",
    "review_decisions_not_utf8": "{file} is not UTF-8 text. Save it as CSV in UTF-8.",
    "review_match_failed": "The match failed. The terminal says why. Your answers are saved.",
}
