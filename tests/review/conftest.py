from contextlib import ExitStack
from pathlib import Path

import pytest

from lakewash.commands.clean import Destination
from lakewash.commands.plans import Options
from lakewash.review.server import open_editor


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def review(here, stack):
    """Opens an editor on `data.csv`, which holds the text if one is given."""

    def review(text=None, plan="plan.yaml", source="data.csv", **to):
        if text is not None:
            Path(source).write_text(text, encoding="utf-8")
        return stack.enter_context(open_editor(source, plan and Path(plan), Options(), Destination(**to)))

    return review
