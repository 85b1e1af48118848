"""The name of a weekday in the learner's language, inside a value that reads from left to right."""

import re

from dagschool.i18n import direction, language

WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
DATED = re.compile(rf"\b({'|'.join(WEEKDAYS)}) (\d{{4}}-\d\d-\d\d(?: \d\d:\d\d)?|\d\d:\d\d)(?![\d:])")


def local_weekdays(text: str) -> str:
    """Translate each "Mon 2025-01-06" or "Mon 02:00". The name goes last, since an Arabic word would reverse a date after it."""
    return text if language() == "en" else DATED.sub(_local, text)


def _local(found: re.Match[str]) -> str:
    from babel.dates import get_day_names  # Slow to import, and most values have no weekday.

    name = get_day_names("abbreviated", locale=language())[WEEKDAYS.index(found[1])]
    return f"{found[2]} ({name})" + "\N{LEFT-TO-RIGHT MARK}" * (direction() == "rtl")
