"""The pieces that every output is made of.

A notebook opened fresh is untrusted, so these use only what JupyterLab's sanitizer keeps: inline styles with
physical properties, and SVG inside <img>. Text takes the theme's colour. Every `str` is escaped.
"""

import base64
import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup, escape

from dagschool.i18n import direction, language

Tone = Literal["good", "bad", "warn", "plain"]
TONES: dict[Tone, str] = {"good": "#2e9e4f", "bad": "#e04545", "warn": "#e8930c", "plain": "#8a94a3"}

# Dates, times and offsets, whose parts would swap places in a right-to-left line.
LEFT_TO_RIGHT = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?)?|(?<![\w:])(?:UTC)?[+−-]\d\d?(?::\d\d)?(?!\d)"
)


@dataclass(frozen=True)
class View:
    """Something to show: HTML for a notebook, and the same in plain text for a terminal or a diff."""

    html: Markup
    text: str

    def page(self) -> str:
        """Wrap the HTML with the learner's writing direction, and stop MathJax from processing it."""
        return Markup('<div class="tex2jax_ignore mathjax_ignore" dir="{}" lang="{}" style="{}">{}</div>').format(
            direction(),
            language(),
            f"text-align:{start()};line-height:1.6;overflow-x:auto;word-break:keep-all",
            self.html,
        )

    def _repr_mimebundle_(self, **_options: object) -> dict[str, str]:
        return {"text/html": str(self.page()), "text/plain": self.text}


Part = View | str


def start() -> str:
    """The side where a line begins."""
    return "right" if direction() == "rtl" else "left"


def document(title: str, body: View, style: str = "font-family:sans-serif") -> str:
    """A whole web page that needs no other file."""
    shell = Markup(
        '<!doctype html><html lang="{}"><meta charset="utf-8"><title>{}</title><body style="{}">{}</body></html>'
    )
    return shell.format(language(), title, style, body.page())


def code(text: object, wrap_from: int = 48) -> View:
    """Code in a line of text. It stays on one line unless it has `wrap_from` characters or more."""
    style = "white-space:nowrap"
    if len(str(text)) >= wrap_from:
        # Inside an Arabic line, each wrapped line of code would be aligned right. A box of its own keeps it left.
        style = "white-space:pre-wrap" + ";display:inline-block;text-align:left" * (direction() == "rtl")
    return View(Markup('<code dir="ltr" style="{}">{}</code>').format(style, text), str(text))


def prose(text: Part) -> View:
    """A message, with its `code` and its dates kept left-to-right."""
    if isinstance(text, View):
        return text
    pieces = (
        code(piece).html
        if index % 2
        else Markup(LEFT_TO_RIGHT.sub(r'<span dir="ltr">\g<0></span>', str(escape(piece))))
        for index, piece in enumerate(re.split("`([^`]*)`", text))
    )
    return View(Markup().join(pieces), text)


def strong(text: Part) -> View:
    view = prose(text)
    return View(Markup("<strong>{}</strong>").format(view.html), view.text)


def option_label(label: str) -> View:
    return code(label) if label.isascii() else prose(label)


def listing(text: str, marked: Container[int] = ()) -> View:
    """Source code, a log or a file, exactly as it is. The lines at the `marked` indexes are highlighted."""
    style = "text-align:left;white-space:pre-wrap;margin:4px 0;padding:8px;border:1px solid #8a94a3;line-height:1.35"
    style += ";word-break:keep-all;overflow-wrap:anywhere"  # JupyterLab would break a line in the middle of a word.
    highlight = Markup('<b style="background-color:rgba(232,147,12,0.25)">{}</b>')
    lines = (highlight.format(line) if index in marked else line for index, line in enumerate(text.split("\n")))
    return View(Markup('<pre dir="ltr" style="{}">{}</pre>').format(style, Markup("\n").join(lines)), text)


def picture(svg: str, summary: str) -> View:
    """An SVG, which brings its own background. `summary` says in words what it shows."""
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    return View(Markup('<img src="{}" alt="{}" style="max-width:100%">').format(source, summary), summary)


def _join(template: str, parts: Iterable[Part], prefix: str = "") -> View:
    views = [prose(part) for part in parts]
    html = Markup().join(Markup(template).format(view.html) for view in views)
    return View(html, "\n".join(prefix + view.text for view in views))


def stack(*parts: Part) -> View:
    return _join('<div style="margin:4px 0">{}</div>', parts)


def side_by_side(*parts: Part) -> View:
    """Parts in one row, or under each other where they do not fit."""
    return _join('<div style="display:inline-block;vertical-align:top;max-width:100%;margin:4px">{}</div>', parts)


def inline(parts: Iterable[Part], markup: str = " ", text: str = " ") -> View:
    """Parts on one line, with `markup` between them in HTML and `text` in plain text."""
    views = [prose(part) for part in parts]
    return View(Markup(markup).join(view.html for view in views), text.join(view.text for view in views))


def bullets(parts: Iterable[Part]) -> View:
    items = _join("<li>{}</li>", parts, "- ")
    return View(Markup('<ul style="margin:4px 0">{}</ul>').format(items.html), items.text)


def card(*parts: Part, tone: Tone = "plain") -> View:
    body = stack(*parts)
    style = f"border-{start()}:4px solid {TONES[tone]};padding:2px 12px;margin:8px 0"
    return View(Markup('<div style="{}">{}</div>').format(style, body.html), body.text)


def error_line(error: BaseException) -> str:
    """As the last line of a traceback has it."""
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {text}".removesuffix(": ")


def problem(error: Exception, *more: Part) -> View:
    """An error's first line, with any log or traceback that follows it."""
    message, _newline, detail = str(error).partition("\n")
    return card(message, *[listing(detail)] * bool(detail), *more, tone="bad")


def folded(title: Part, *parts: Part) -> View:
    """Parts that stay hidden until the learner asks."""
    head, body = prose(title), stack(*parts)
    html = Markup('<details><summary style="cursor:pointer">{}</summary>{}</details>').format(head.html, body.html)
    return View(html, f"{head.text}\n{body.text}")


def table(header: Sequence[Part], rows: Iterable[Sequence[Part]]) -> View:
    lines = [[prose(cell) for cell in row] for row in (header, *rows)]
    cell = Markup('<{0} style="text-align:{1};padding:3px 10px;max-width:none">{2}</{0}>')
    head, *body = (
        Markup("<tr>{}</tr>").format(Markup().join(cell.format("td" if n else "th", start(), v.html) for v in line))
        for n, line in enumerate(lines)
    )
    html = Markup(
        '<table style="margin:4px 0;font-size:13px;table-layout:auto"><thead>{}</thead><tbody>{}</tbody></table>'
    )
    text = "\n".join(" | ".join(view.text for view in line) for line in lines)
    return View(html.format(head, Markup().join(body)), text)
