"""An Airflow plugin: each request to the API server keeps the other components awake, or wakes them."""

import asyncio
import time
from pathlib import Path

from airflow.plugins_manager import AirflowPlugin
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from dagschool.lab.inside.sleep import ASLEEP, CALLED, LOOKED
from dagschool.lab.services.environment import url_prefix
from dagschool.lab.wire import NOT_A_VISIT

SECONDS_TO_WAKE = 60


def note_visits(app: ASGIApp) -> ASGIApp:
    playground = Path.cwd().parent

    async def noted(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and NOT_A_VISIT not in Headers(scope=scope):
            (playground / LOOKED).touch()
            # The health report would call a sleeping component unhealthy.
            wants_health = scope["path"].endswith("/monitor/health")
            from_a_task = scope["path"].startswith(f"{url_prefix()}/execution/")
            if wants_health or (scope["method"] != "GET" and not from_a_task):
                (playground / CALLED).touch()
            deadline = time.monotonic() + SECONDS_TO_WAKE * wants_health
            while time.monotonic() < deadline and (playground / ASLEEP).exists():
                await asyncio.sleep(0.05)
        await app(scope, receive, send)

    return noted


class VisitorsPlugin(AirflowPlugin):
    name = "dagschool-visitors"
    fastapi_root_middlewares = ({"name": name, "middleware": note_visits},)
