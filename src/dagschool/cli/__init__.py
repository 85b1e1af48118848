"""The `dagschool` command. A command imports what it needs when it runs, so that the others stay quick."""

import json
import sys
from typing import Any

# Before any other import: on Windows pip installs no other package, and so there is no catalogue of messages either.
if sys.platform == "win32":
    sys.exit(
        "Airflow does not run on Windows itself. Install Docker Desktop, then run this in the course's folder:\n"
        "Airflow는 Windows에서 직접 실행되지 않습니다. Docker Desktop을 설치한 뒤 저장소를 클론한 폴더에서 다음 명령을 실행하세요.\n"
        "لا يعمل Airflow على Windows مباشرةً. ثبّت Docker Desktop، ثم نفّذ هذا الأمر في مجلد الدورة:\n"
        "\n    docker compose up\n"
    )

from dagschool import i18n
from dagschool.cli import classroom, doctor, explain, grade, lab, start
from dagschool.cli.common import Group, chosen_workspace, global_options, say
from dagschool.errors import CourseError
from dagschool.i18n import N_, _

app = Group(
    help=N_("An Apache Airflow course in Arabic, Korean and English."),
    commands=[start.start, explain.explain, doctor.doctor, grade.grade, lab.app, classroom.app],
)


def _translate(command: Any) -> None:
    """Put the help into the learner's language."""
    for item in (command, *command.params):
        item.help = item.help and _(item.help)
    for child in getattr(command, "commands", {}).values():
        _translate(child)


def main() -> None:
    """Any error of the course's is printed in the learner's language, and exits with 2."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    given, rest = global_options()  # Ahead of the real parser, because its help needs the language too.
    try:
        i18n.use(given.lang or chosen_workspace().language or "en")
        _translate(app)
        app(rest, prog_name="dagschool")
    except CourseError as error:
        if "--json" in rest:
            print(json.dumps({"error": str(error)}, ensure_ascii=False))
        say(str(error), sys.stderr)
        sys.exit(2)
