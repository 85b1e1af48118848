"""How JupyterLab is started on a workspace: on loopback, behind its token, and off the network."""

import json
import os
import sys
from pathlib import Path

from dagschool.i18n import _
from dagschool.storage import save
from dagschool.workspace import Workspace

# The Arabic pack translates a tenth of the menus, so the Arabic edition names them in English.
MENUS = {"ko": "ko_KR"}
MENU_SETTING = "translation-extension/plugin"
JUPYTERLAB = "import dagschool, jupyterlab.labapp as lab; lab.main()"  # Importing ours first skips a slow import.
END_CLOSED_KERNELS = "--MappingKernelManager.cull_idle_timeout=1800"
"""For a container with a cap on memory. A kernel outlives its notebook's tab, and each lesson's holds Airflow."""
STYLE = """@charset "utf-8";
/* An Arabic label with a Latin word in it reads from the right, and a cron string still from the left. */
.widget-radio-box label, .widget-dropdown select, .widget-dropdown option, .jupyter-button,
.widget-tab-bar .lm-TabBar-tabLabel {{
  unicode-bidi: plaintext;
}}
/* An error of the course's is a sentence. It breaks between words. */
.jp-OutputArea-output.jp-RenderedText[data-mime-type="application/vnd.jupyter.stderr"] pre {{
  word-break: keep-all;
  overflow-wrap: anywhere;
}}
/* An Arabic one starts at the right. Python's own tracebacks are told apart by their colours, and stay at the left. */
.jp-OutputArea-output.jp-RenderedText[data-mime-type="application/vnd.jupyter.stderr"] pre:not(:has([class*="ansi"])) {{
  unicode-bidi: plaintext;
  text-align: start;
}}
/* A lesson and its lab have the same file name. A tab's tooltip holds the path, which tells them apart. */
.lm-TabBar-tab[title*=" labs/"][title*=".ipynb"] .lm-TabBar-tabLabel::before {{
  content: {label};
  unicode-bidi: isolate;
  font-weight: bold;
}}
"""


def write_settings(workspace: Workspace, new_language: bool) -> bool:
    """JupyterLab's files in the workspace. Return whether it should reopen what the learner had open."""
    own = workspace.private / "jupyter"
    settings = {
        MENU_SETTING: {"locale": MENUS.get(workspace.language or "", "en")},
        "apputils-extension/notification": {"fetchNews": "false"},
    }
    for plugin, values in settings.items():
        path = own / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        if not path.exists() or (new_language and plugin == MENU_SETTING):
            save(path, json.dumps(values).encode())
    # This kernel comes before any of the user's own. It knows exercises even if the notebook's first cell has not run.
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--ext=dagschool"]
    kernel = {
        "argv": argv,
        "display_name": "Python 3 (ipykernel)",
        "language": "python",
        "metadata": {"debugger": True},
    }
    save(own / "data" / "kernels" / "python3" / "kernel.json", json.dumps(kernel).encode())
    save(own / "custom" / "custom.css", STYLE.format(label=json.dumps(_("Lab") + " · ", ensure_ascii=False)).encode())
    return not new_language and any((own / "layouts").glob("*"))


def jupyterlab_command(
    workspace: Workspace, first: str, port: int, browser: bool, new_language: bool = False
) -> tuple[list[str], dict[str, str]]:
    """The arguments and the environment. With a `new_language`, the menus change and `first` opens again."""
    own, returning = workspace.private / "jupyter", write_settings(workspace, new_language)
    environment = os.environ | {"DAGSCHOOL_DIR": str(workspace.root), "PYTHONUTF8": "1"}
    environment["JUPYTER_PATH"] = os.pathsep.join(filter(None, [str(own / "data"), os.environ.get("JUPYTER_PATH")]))
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    environment |= {"JUPYTERLAB_SETTINGS_DIR": str(own / "settings"), "JUPYTERLAB_WORKSPACES_DIR": str(own / "layouts")}
    options = [
        f"--ServerApp.root_dir={workspace.root}",
        "--ServerApp.ip=127.0.0.1",
        "--ServerApp.allow_root=True",
        "--ServerApp.contents_manager_class=dagschool.jupyter.contents.ContentsManager",
        f"--ServerApp.tornado_settings=static_custom_path={own / 'custom'}",
        "--LabApp.custom_css=True",
        "--ServerApp.use_redirect_file=False",  # A browser in Windows or in a snap cannot read that file.
        f"--LabApp.default_url=/lab{'' if returning else f'/tree/{first}'}",
        f"--LabApp.open_browser={browser}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *([f"--ServerApp.port={port}", "--ServerApp.port_retries=0"] if port else []),
    ]
    return [sys.executable, "-c", JUPYTERLAB, *options], environment
