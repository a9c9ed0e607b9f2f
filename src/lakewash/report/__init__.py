"""Results for people to read: on a terminal, as a page, and in a notebook.

Nothing is masked here. Summaries and profiles arrive with only what `pipeline/disclosure.py` lets them show.
"""

from lakewash.commands.summary import Summary, suggestions_of
from lakewash.compiler.disclosure import disclosure_of_plan
from lakewash.plan import Plan
from lakewash.profiling.profile import Profile
from lakewash.report.document import fragment, standalone
from lakewash.report.findings import offers
from lakewash.report.markup import Facts
from lakewash.report.page import report
from lakewash.report.plans import plan_view
from lakewash.report.words import language_of, named

MOST_BYTES = 2_000_000
MOST_COLUMNS, MOST_IN_A_NOTEBOOK = 600, 100


def run_report(summary: Summary, language: str | None = None) -> str:
    """One self-contained page. It opens in `language`, or else in that of the plan's locale, or else the reader's."""
    return _page(summary, None, language)


def profile_report(profile: Profile, language: str | None = None) -> str:
    return _page(profile.outlook, profile, language)


def _page(summary: Facts, profile: Profile | None, language: str | None) -> str:
    most = min(len(summary["columns"]), MOST_COLUMNS)
    while True:
        content = report(summary, profile, most)
        page = standalone(summary["table"], content, language or language_of(summary["locale"]))
        if (size := len(page.encode())) < MOST_BYTES or not most:
            return page
        most = int(0.9 * most * MOST_BYTES / size)


def result_html(summary: Facts, profile: Profile | None = None) -> str:
    """For a notebook, as are the next two."""
    return fragment(report(summary, profile, MOST_IN_A_NOTEBOOK, alone=False), language_of(summary["locale"]))


def profile_html(profile: Profile) -> str:
    return result_html(profile.outlook, profile)


def plan_html(plan: Plan) -> str:
    disclosure = disclosure_of_plan(plan)
    offered = offers({"suggestions": suggestions_of(plan, disclosure)}, named)
    return fragment([plan_view(plan, disclosure), offered], language_of(plan.locale))
