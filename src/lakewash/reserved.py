"""Names of the columns that lakewash adds for its own books."""

ROW = "_row"
REASON = "_reason"
SOURCE_FILE = "_source_file"
UNPARSED = "_unparsed"
