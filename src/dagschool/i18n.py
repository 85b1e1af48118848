"""The learner's language, and the package's messages in it.

A message is written in English, with `backticks` around code and {names} for values.
`make messages` gathers the messages into one catalogue for each language under locale/, where they are translated.
"""

import functools
import gettext
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from dagschool.location import PRIVATE, workspace_root

LANGUAGES = {"ar": "العربية", "ko": "한국어", "en": "English"}
LOCALE = Path(__file__).parent / "locale"

_language = ""


def use(language: str) -> None:
    """Show every message, picture and verdict in this language from now on."""
    global _language
    if language not in LANGUAGES:
        raise UnknownLanguage(language=language)
    _language = language


@contextmanager
def using(language: str) -> Iterator[None]:
    before = _language or _workspace_language()
    use(language)
    try:
        yield
    finally:
        use(before)


def language() -> str:
    """The one in use. Until `use` is called, it is the workspace's, so that a cell can be run by itself."""
    return _language or _workspace_language()


@functools.cache
def _workspace_language() -> str:
    try:
        chosen = json.loads((workspace_root() / PRIVATE / "settings.json").read_bytes())["language"]
        return str(chosen) if chosen in LANGUAGES else "en"
    except (OSError, ValueError, LookupError, TypeError):  # Opening the workspace reports a damaged record.
        return "en"


def direction() -> str:
    return "rtl" if language() == "ar" else "ltr"


def catalogue_path(language: str) -> Path:
    return LOCALE / language / "LC_MESSAGES" / "messages.po"


@functools.cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    with catalogue_path(language).open("rb") as source:
        mofile.write_mo(compiled := io.BytesIO(), pofile.read_po(source, locale=language))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


def _(message: str, /, **values: object) -> str:
    return _catalogue(language()).gettext(message).format(**values)


def ngettext(one: str, many: str, count: int, /, **values: object) -> str:
    """Choose the plural form for {count}. Arabic has six and Korean one."""
    return _catalogue(language()).ngettext(one, many, count).format(count=count, **values)


def N_(message: str) -> str:
    """Mark a message that is translated later, when it is shown."""
    return message


class CourseError(Exception):
    """An error shown in the learner's language. A subclass sets `message`, whose {names} are the keyword arguments."""

    message: ClassVar[str]

    def __init__(self, **values: Any) -> None:
        super().__init__()
        self.values = values

    def __str__(self) -> str:
        return _(self.message, **self.values)

    def _render_traceback_(self) -> list[str]:
        """Have Jupyter show the message without our stack. It shows errors left-to-right, so Arabic needs isolates."""
        message, *detail = str(self).split("\n")
        if direction() == "rtl":
            message = "\u200f\u2067" + re.sub("`[^`]*`", "\u2066\\g<0>\u2069", message) + "\u2069"
        return [message.replace("`", ""), *detail]


class UnknownLanguage(CourseError, ValueError):
    message = N_("The course has no language `{language}`. Choose `ar`, `ko` or `en`.")
