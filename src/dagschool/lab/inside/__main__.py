"""The lab's first process. It takes on the right user before it imports anything slow."""

import gc
import json
import os
import signal
import sys
import traceback
from pathlib import Path


def _become_owner_of(labs: Path) -> None:
    """A container begins as root, which can read any workspace. Go on as the user who owns this one."""
    owner = labs.stat()
    if os.geteuid() == 0 != owner.st_uid:
        os.setgroups([])
        os.setgid(owner.st_gid)
        os.setuid(owner.st_uid)
        os.execve(sys.executable, sys.orig_argv, os.environ | {"HOME": "/tmp", "USER": "learner"})


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    if (options := json.loads(os.environ["DAGSCHOOL_LAB"]))["runtime"] != "local":
        _become_owner_of(Path(options["labs"]))
    del os.environ["DAGSCHOOL_LAB"]
    gc.disable()  # Until `preload` has imported Airflow.
    from dagschool.lab.inside.server import Server
    from dagschool.lab.processes import kill_all

    try:
        Server(options).serve()
    except BaseException:  # A normal exit would wait for the components, with the host waiting for us.
        traceback.print_exc()
        kill_all(Path(options["home"]))
        os._exit(1)
