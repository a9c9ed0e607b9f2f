"""The commands that only look at a source."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from lakewash.cli.options import Encoding, EngineName, Json, Key, Locale, PlanFile, Source, TableName, Unmask
from lakewash.cli.output import print_json, say, show
from lakewash.errors import StorageError, UsageError


def profile(
    source: Source,
    plan: PlanFile = None,
    key: Key = "",
    locale: Locale = None,
    encoding: Encoding = None,
    sample: Annotated[str | None, Option(metavar="N", help="Look at N random rows, or at a share such as 5%.")] = None,
    engine: EngineName = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Save it as a page to send, and do not print it.")] = None,
    language: Annotated[
        str | None, Option(metavar="en|es", help="The page's language; by default the locale's, or else the reader's.")
    ] = None,
    unmask: Unmask = False,
    as_json: Json = False,
) -> None:
    """Describe each column, and say what a clean would find."""
    from lakewash import api
    from lakewash.report.document import check_language
    from lakewash.report.screens import profile_screen

    if (language or unmask) and not html:
        raise UsageError("--language and --unmask go with --html FILE.")
    check_language(language)
    if html and html.suffix.lower() not in (".html", ".htm"):  # So that no slip can overwrite a source or a plan.
        raise UsageError(f"The page cannot be saved as {html}. Give --html a name that ends in .html.")
    if html and html.exists() and Path(source).exists() and html.samefile(source):
        raise UsageError(f"{html} is the source. Choose another file for the page.")
    found = api.profile(source, plan, key=key, locale=locale, sample=sample, engine=engine, encoding=encoding)
    if html:
        _save_page(html, found.to_html(language, masked=not unmask))
    if as_json:
        print_json(found.to_dict())
    elif not html:
        show(profile_screen(found))


def _save_page(file: Path, page: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(page, encoding="utf-8")
    except OSError as error:
        raise StorageError(f"Cannot write the page {file}: {error.strerror}.") from None
    say(f"Saved {file}.")


def plan(
    source: Source,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Save it, and do not print it.")
    ] = None,
    update: Annotated[
        Path | None, Option(metavar="FILE", help="Take new columns and formats into this plan, keeping its edits.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Overwrite the file given to -o.")] = False,
    table: TableName = None,
    key: Key = "",
    locale: Locale = None,
    encoding: Encoding = None,
    engine: EngineName = None,
) -> None:
    """Propose a plan to review and keep."""
    from lakewash import api

    if output and output.exists() and Path(source).exists() and output.samefile(source):
        raise UsageError(f"{output} is the source. Choose another file for the plan.")
    if update and (table or key or locale or engine):
        raise UsageError(
            "--update keeps the plan's own table, key and locale, and runs on Polars. Leave those options out."
        )
    if update:
        proposed, told = api.update(source, update, encoding=encoding)
        say("\n".join(told) or "The plan already covers this source.")
    else:
        proposed = api.propose(source, table=table, key=key, locale=locale, engine=engine, encoding=encoding)
    if (
        output
        and output != update
        and output.is_file()
        and not force
        and output.read_bytes() not in (b"", proposed.to_yaml().encode())
    ):
        raise UsageError(
            f"{output} exists, and may hold your edits. Use --update {output} to keep them, or --force to overwrite it."
        )
    if file := output or update:
        proposed.save(file)
        say(f"Saved {file}. To apply it: lakewash clean SOURCE --plan {file}")
    else:
        sys.stdout.buffer.write(proposed.to_yaml().encode())
