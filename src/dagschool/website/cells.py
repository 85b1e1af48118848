"""One cell of a stored notebook, as the site's HTML."""

import re

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from markupsafe import Markup
from nbformat import NotebookNode

from dagschool.i18n import _
from dagschool.views.page import card, listing
from dagschool.website import stills
from dagschool.website.markup import highlighted, parse


def prose_cell(cell: NotebookNode) -> BeautifulSoup:
    """The build has rendered all but the headings and the fences."""
    soup = parse(MarkdownIt("commonmark").render(cell.source))
    if cell.metadata.get("jp-MarkdownHeadingCollapsed"):
        note = soup.select("p")[0]
        note.string, note["class"] = _("You can skip this section on a first reading."), "aside"
    return soup


def code_cell(cell: NotebookNode, page: str) -> BeautifulSoup:
    tags, source = cell.metadata.get("tags", ()), cell.source
    kind = "exercise" if "exercise" in tags else "prediction" if re.search(r"\bpredict\(", source) else "plain"
    title = _("Show the code")
    if kind == "exercise":
        source = source.partition("\n")[2]
    elif "checks" in tags:
        title, _newline, source = source.removeprefix("# ").partition("\n")
    code = Markup(highlighted(source))
    if cell.metadata.get("jupyter", {}).get("source_hidden"):
        code = Markup('<details class="aside"><summary>{}</summary>{}</details>').format(title, code)
    outputs = parse("".join(map(_output, cell.outputs)))
    stills.reword(outputs, page, source)
    if kind == "prediction":
        stills.make_answerable(outputs)
    return parse(Markup('<div class="cell {}">{}{}</div>').format(kind, code, Markup(str(outputs))))


def _output(output: NotebookNode) -> str:
    bundle = output.get("data", {})
    text = output.get("text") or bundle.get("text/plain") or ""
    view = card(output.evalue, tone="bad") if output.output_type == "error" else listing(text.rstrip("\n"))
    html = bundle.get("text/html") or view.html
    return f'<div class="output">{html}</div>'
