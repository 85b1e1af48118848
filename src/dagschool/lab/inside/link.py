"""An Airflow plugin: a link that logs the learner in and opens one page of the UI.

The link holds a key that is made for this one lab. Without the key, the UI asks for its password as usual.
"""

import hmac
import json
import os

from airflow.plugins_manager import AirflowPlugin
from markupsafe import Markup
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

# Airflow's UI has no address for a Dag's graph: it shows whichever view this browser chose last.
# It opens in the course's language, which the labs' steps quote, unless it has been given one in this browser.
# On a laptop, the grid's own width shows only the two oldest runs. It starts wider here, and the learner can still drag it.
FORWARD = Markup("""<!doctype html><meta name="referrer" content="no-referrer">
<body data-page="{page}" data-view="{view}" data-language="{language}"><script>
localStorage.setItem("default_dag_view", JSON.stringify(document.body.dataset.view));
localStorage.i18nextLng ??= document.body.dataset.language;
for (const direction of ["ltr", "rtl"])
  localStorage["react-resizable-panels:grid-" + direction] ??= '{{"main-panel": 33, "details-panel": 67}}';
location.replace(document.body.dataset.page);
</script>""")
NOTICE = Markup('<!doctype html><meta charset="utf-8"><p dir="auto" style="font:18px sans-serif;margin:3em">{}</p>')


def open_page(request: Request) -> Response:
    from airflow.api_fastapi.app import get_auth_manager, get_cookie_path, request_cookie_is_secure
    from airflow.api_fastapi.auth.managers.base_auth_manager import COOKIE_NAME_JWT_TOKEN
    from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser

    link, asked, root = json.loads(os.environ["DAGSCHOOL_LINK"]), request.query_params, get_cookie_path()
    if not hmac.compare_digest(asked.get("key", "").encode(), link["key"].encode()):
        return RedirectResponse(root)
    if asked.get("lab") not in (None, *link["labs"]):
        return HTMLResponse(NOTICE.format(link["wrong_lab"]), status_code=409)
    page = f"{root.rstrip('/')}/dags{asked.get('page', '')}"
    view = "graph" if asked.get("view") == "graph" else "grid"
    response = HTMLResponse(FORWARD.format(page=page, view=view, language=asked.get("lang", "en")))
    token = get_auth_manager().generate_jwt(SimpleAuthManagerUser(username="admin", role="admin"))
    secure = request_cookie_is_secure(request)
    response.set_cookie(COOKIE_NAME_JWT_TOKEN, token, path=root, secure=secure, httponly=True, samesite="lax")
    response.headers["Cache-Control"] = "no-store"
    return response


class LinkPlugin(AirflowPlugin):
    name = "dagschool"
    fastapi_apps = ({"name": name, "url_prefix": "/dagschool", "app": Starlette(routes=[Route("/open", open_page)])},)
