"""Read what lies beside a Dags folder, `airflow.cfg` and `pools.json`, and the file given to `--variables`."""

import configparser
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pendulum

from dagschool.errors.inspection import BadPools, BadSettings, BadVariables
from dagschool.inspection.project import Pool
from dagschool.models.validation import require_at_least

# The options that change a Dag as it is built. No other reaches our Airflow, so that it can open no database of the team's.
SWITCHES = [
    ("scheduler", name) for name in ("create_cron_data_intervals", "create_delta_data_intervals", "catchup_by_default")
]
SWITCHES += [("operators", "default_deferrable")]
NUMBERS = [("core", name) for name in ("max_active_runs_per_dag", "max_active_tasks_per_dag", "default_task_retries")]
NUMBERS += [("sensors", "default_timeout")]


class Settings(NamedTuple):
    # As Airflow's environment variables.
    options: tuple[tuple[str, str], ...] = ()
    safe_mode: bool = True
    ignore_syntax: str | None = None
    default_pool_slots: int | None = None
    parallelism: int | None = None


def home_of(root: Path) -> Path:
    """The folder that holds `plugins/`, `airflow.cfg` and `pools.json`: the one above the Dags, as a rule."""
    holds_them = any((root / name).exists() for name in ("dags", "airflow.cfg", "pools.json"))
    return root if holds_them and root.name != "dags" else root.parent


def settings_of(home: Path) -> Settings:
    file = next((each for each in (home / "airflow.cfg", home / "config" / "airflow.cfg") if each.is_file()), None)
    if file is None:
        return Settings()
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(file.read_text(encoding="utf-8-sig", errors="replace"), file.name)
        for section in parser.sections():  # An empty option means its default.
            for name in [name for name, value in parser.items(section) if not value]:
                parser.remove_option(section, name)
        options: dict[tuple[str, str], Any] = {key: parser.getboolean(*key, fallback=None) for key in SWITCHES}
        options |= {key: parser.getint(*key, fallback=None) for key in NUMBERS}
        options["core", "default_timezone"] = zone = parser.get("core", "default_timezone", fallback=None)
        if zone and zone != "system":
            pendulum.timezone(zone)
        return Settings(
            tuple(
                (f"AIRFLOW__{s}__{name}".upper(), str(value))
                for (s, name), value in options.items()
                if value is not None
            ),
            parser.getboolean("core", "dag_discovery_safe_mode", fallback=True),
            parser.get("core", "dag_ignore_file_syntax", fallback=None),
            parser.getint("core", "default_pool_task_slot_count", fallback=None),
            parser.getint("core", "parallelism", fallback=None),
        )
    except (OSError, ValueError, configparser.Error) as error:
        raise BadSettings(file=str(file), error=_said(error)) from None


def pools_of(home: Path) -> dict[str, Pool]:
    """From the file that `airflow pools export` writes."""
    slots, file = settings_of(home).default_pool_slots, home / "pools.json"
    pools = {} if slots is None else {"default_pool": Pool(slots)}
    try:
        rows = json.loads(file.read_bytes()) if file.is_file() else {}
        named = {row["name"]: row for row in rows} if isinstance(rows, list) else rows
        return pools | pools_from(named)
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise BadPools(file=str(file), error=_said(error)) from None


def pools_from(given: Mapping[str, Any]) -> dict[str, Pool]:
    """Each pool is its number of slots, or a row of `pools.json`."""
    rows = {name: each if isinstance(each, dict) else {"slots": each} for name, each in given.items()}
    for name, row in rows.items():
        require_at_least(-1, whole=True, **{f"pools[{name!r}]": row.get("slots")})
    return {name: Pool(row["slots"], bool(row.get("include_deferred"))) for name, row in rows.items()}


def variables_in(file: Path) -> dict[str, str]:
    """From the file that `airflow variables export` writes. Airflow keeps each value as text."""
    try:
        given = json.loads(file.expanduser().read_bytes()).items()
    except (OSError, ValueError, AttributeError, RecursionError) as error:
        raise BadVariables(file=str(file), error=_said(error)) from None
    values = {key: each["value"] if _has_description(each) else each for key, each in given}
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in values.items()}


def _has_description(value: object) -> bool:
    return isinstance(value, dict) and value.keys() == {"value", "description"}


def _said(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".replace("`", "'").split())[:200]
