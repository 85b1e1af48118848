"""Telling from its logs, and not from a stopwatch, that a sensor would wait until its timeout."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

Mode = Literal["poke", "reschedule", "deferred"]

# What a sensor logs before each look and on giving up its worker, and what its trigger logs between looks.
SIGNS: dict[str, Mode] = {"Poking": "poke", "Rescheduling": "reschedule", "Sleeping for": "deferred"}
EVER = datetime.min.replace(tzinfo=UTC)


def _events(log: Path, since: datetime) -> list[str]:
    whole = log.read_text().split("\n")[:-1]  # The last line may be half written.
    lines = [json.loads(line) for line in whole if any(sign in line for sign in SIGNS)]
    return [str(line.get("event")) for line in lines if datetime.fromisoformat(line["timestamp"]) > since]


def last_look(logs: Iterable[Path]) -> str | None:
    """The line in which a sensor last said what it looks for."""
    looks = [event for log in logs for event in _events(log, EVER) if event.startswith("Poking")]
    return looks[-1].rstrip(". ") if looks else None


def still_waiting(logs: Iterable[Path], since: datetime) -> Mode | None:
    for log in logs:
        signs = [mode for event in _events(log, since) for sign, mode in SIGNS.items() if event.startswith(sign)]
        if signs[:1] == ["reschedule"]:  # The end of a look that began too early.
            del signs[0]
        if len(signs) > 1:
            return signs[1]
    return None
