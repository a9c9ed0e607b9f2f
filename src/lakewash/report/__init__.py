"""Results for people to read: on a terminal, and as a page."""

import io

from rich.console import Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME

from lakewash.plan import Plan
from lakewash.report.document import fragment
from lakewash.report.plans import plan_view
from lakewash.report.screens import summary_screen
from lakewash.report.words import language_of
from lakewash.runs.summary import Summary


def run_report(summary: Summary) -> str:
    """The run's screen with nothing left out, as one self-contained page."""
    console = Console(record=True, file=io.StringIO(), width=140)
    console.print(summary_screen(summary, whole=True))
    return console.export_html(theme=DEFAULT_TERMINAL_THEME)


def plan_html(plan: Plan) -> str:
    """For a notebook."""
    return fragment(plan_view(plan), language_of(plan.locale))
