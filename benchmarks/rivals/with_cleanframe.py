"""The benchmark table through CleanFrame's automatic mode, which leaves amounts as text: SOURCE TARGET."""

import sys

import cleanframe
from deltalake import DeltaTable, write_deltalake

result = cleanframe.clean(DeltaTable(sys.argv[1]).to_pandas(), mode="auto")
write_deltalake(sys.argv[2], result.dataframe, mode="overwrite")
