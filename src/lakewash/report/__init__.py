"""Results for people to read: on a terminal, as a page, and in a notebook.

Nothing is masked here. Summaries and profiles arrive with only what `compiler/disclosure.py` lets them show.
"""

from lakewash.commands.summary import Summary, suggestions_of
from lakewash.compiler.disclosure import disclosure_of_plan
from lakewash.plan import Plan
from lakewash.profiling.profile import Profile
from lakewash.report.document import fragment, standalone
from lakewash.report.findings import suggestions_section
from lakewash.report.markup import Facts
from lakewash.report.page import page_content
from lakewash.report.plans import plan_view
from lakewash.report.words import column_name, language_of

MOST_BYTES = 2_000_000
"""The size that a page stays under, so that it can be sent by email."""
MOST_COLUMNS = 600
MOST_COLUMNS_IN_A_NOTEBOOK = 100


def run_report(summary: Summary, language: str | None = None) -> str:
    """Return a run's report as one self-contained page.

    It opens in `language`, or else in that of the plan's locale, or else in the reader's.
    """
    return _standalone_page(summary, None, language)


def profile_report(profile: Profile, language: str | None = None) -> str:
    """Return a profile as one self-contained page, in the language that `run_report` would choose."""
    return _standalone_page(profile.outlook, profile, language)


def _standalone_page(summary: Facts, profile: Profile | None, language: str | None) -> str:
    """Render the page, with fewer columns each time, until it is under `MOST_BYTES`."""
    most_columns = min(len(summary["columns"]), MOST_COLUMNS)
    while True:
        content = page_content(summary, profile, most_columns)
        page = standalone(summary["table"], content, language or language_of(summary["locale"]))
        size = len(page.encode())
        if size < MOST_BYTES or most_columns == 0:
            return page
        most_columns = int(0.9 * most_columns * MOST_BYTES / size)


def result_html(summary: Facts, profile: Profile | None = None) -> str:
    """Return a run's report as HTML for a notebook's cell."""
    content = page_content(summary, profile, MOST_COLUMNS_IN_A_NOTEBOOK, standalone=False)
    return fragment(content, language_of(summary["locale"]))


def profile_html(profile: Profile) -> str:
    """Return a profile as HTML for a notebook's cell."""
    return result_html(profile.outlook, profile)


def plan_html(plan: Plan) -> str:
    """Return a plan and its suggestions as HTML for a notebook's cell."""
    disclosure = disclosure_of_plan(plan)
    suggestions = suggestions_section(suggestions_of(plan, disclosure), column_name)
    return fragment([plan_view(plan, disclosure), suggestions], language_of(plan.locale))
