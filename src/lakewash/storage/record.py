"""The run record, under the names that the layers above import it by."""

from lakewash.runtime.records import run_id
from lakewash.runtime.state import Record, State, exposed_by, last_record, lingering, widest

__all__ = ["Record", "State", "exposed_by", "last_record", "lingering", "run_id", "widest"]
