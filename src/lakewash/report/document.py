"""What goes around a page's content: a file that stands alone, or a fragment for a notebook."""

import base64
import hashlib
from pathlib import Path

from lakewash.errors import UsageError
from lakewash.report.markup import LANGUAGES, Node, Own, Raw, render, tag

_NAMES = {"en": "English", "es": "Español"}


def _asset(name: str) -> Raw:
    return Raw(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def check_language(language: str | None) -> None:
    if language not in (None, *LANGUAGES):
        raise UsageError(f"The language cannot be {language}. Choose {' or '.join(LANGUAGES)}.")


def standalone(title: str, content: Node, language: str | None) -> str:
    """It holds both languages, and opens in `language`, or else in the reader's. It may load nothing."""
    check_language(language)
    script = _asset("report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", **{"http-equiv": "Content-Security-Policy", "content": policy}),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title, " · lakewash"),
        tag("style", _asset("report.css")),
    )
    choices = (
        tag(
            "label",
            tag("input", type="radio", name="language", value=one, checked=one == (language or "en")),
            Own(name),
        )
        for one, name in _NAMES.items()
    )
    body = tag("body.lakewash.page", tag("main", tag(".languages", [*choices]), content), tag("script", script))
    page = tag("html", head, body, lang=language or "en", **{"data-follow-reader": language is None})
    return "<!doctype html>" + render(page, LANGUAGES)


def fragment(content: Node, language: str | None) -> str:
    """In one language, with no script, and with styles that reach nothing outside it."""
    language = language or "en"
    return render(tag(".lakewash", tag("style", _asset("report.css")), content, lang=language), [language])
