"""The real command, which stops itself before the first file operation that matches a pattern: `pausing.py PATTERN ...`."""

import os
import re
import signal
import sys

from lakewash.cli import main

pending = [re.compile(sys.argv.pop(1))]


def pause(event, args):
    if (
        pending
        and event.startswith(("open", "os.", "shutil."))
        and pending[0].search(" ".join(map(str, [event, *args])))
    ):
        pending.clear()
        os.kill(os.getpid(), signal.SIGSTOP)


signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job inherits it ignored.
if "LAKEWASH_ONELAKE_URL" in os.environ:
    from lakewash.storage.onelake import clock

    clock.sleep = lambda seconds: None  # Retries need not wait.
sys.addaudithook(pause)
main()
