"""What looking for suggestions adds to `lakewash plan`: suggestion_speed.py TABLE.

Whole processes are timed in turn, as they are and with the search and its imports taken out.
"""

import sys
import tempfile
from pathlib import Path

from timing import LAKEWASH, compare

WITHOUT = """
import sys, types
sys.modules["lakewash.profiling.suggestions"] = types.SimpleNamespace(suggest=lambda *_: [])
from lakewash.cli import main
main()
"""


def main(table: Path) -> None:
    commands = {
        "without suggestions": [sys.executable, "-c", WITHOUT, "plan", table],
        "plan": [*LAKEWASH, "plan", table],
    }
    with tempfile.TemporaryDirectory() as folder:
        compare(commands, Path(folder, "unused"), 9)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
