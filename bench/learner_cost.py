"""python -m bench.learner_cost [NN ...]: one learner's container on JupyterHub, for the sizing in the teacher's guide.

It takes several minutes and has no baseline, so `make bench` leaves it out. It counts CPU time, not the clock's.
"""

import functools
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin


@functools.cache
def _docker():
    import docker

    return docker.APIClient()


def sample(container):
    """Its CPU seconds so far, and its memory in MiB."""
    stats = _docker().stats(container, stream=False, one_shot=True)
    memory = stats["memory_stats"]["usage"] - stats["memory_stats"]["stats"]["inactive_file"]
    return stats["cpu_stats"]["cpu_usage"]["total_usage"] / 1e9, memory >> 20


@contextmanager
def looking_at_airflow(learner, printed):
    """Open the link that `lab up` has printed. Gives a function that asks for the list of Dags, as the UI does."""
    with learner.page.context.new_page() as page:
        page.goto(urljoin(learner.home, re.search(r"/user/\S+", printed)[0]))
        page.wait_for_url(lambda url: "/dagschool/open" not in url)
        page.wait_for_timeout(3000)  # For the page's own requests.
        ask = "fetch(new URL('ui/dags', document.baseURI))"
        assert page.evaluate(f"{ask}.then(answer => answer.json())")["dags"]
        yield lambda: page.evaluate(f"void {ask}")


def measure(what, container, work, meanwhile=lambda: None):
    samples, began = [sample(container)], time.monotonic()
    with ThreadPoolExecutor() as pool:
        done = pool.submit(work)
        while wait([done], 0.25).not_done:
            samples.append(sample(container))
            if len(samples) % 12 == 2:  # The UI refreshes every three seconds.
                meanwhile()
        done.result()
    cpu, memory = zip(*samples, sample(container), strict=True)
    print(f"| {what} | {cpu[-1] - cpu[0]:.1f} | {time.monotonic() - began:.0f} | {max(memory)} |", flush=True)


def main():
    from dagschool import course
    from tests.browser.hub import Learner, classroom, new_page
    from tests.browser.jupyterlab import chromium

    with tempfile.TemporaryDirectory() as folder, classroom(Path(folder)) as room, chromium() as browser:
        learner = Learner(room, room.enrol("A learner", "ko"), "ko", new_page(browser))
        room.start()
        learner.log_in()
        learner.wait_for_jupyterlab()
        learner.wait_for_notebook("notebooks/ko/00-start-here.ipynb")
        for notebook in ("notebooks/ko/00-start-here.ipynb", "notebooks/ko/10-join-rules.ipynb"):
            learner.run(notebook)
            learner.outputs()
        container = room.container(learner.slip)

        def command(*arguments):
            return lambda: room.execute(learner.slip, "dagschool", "lab", *arguments)

        print("| What | CPU, s | Clock, s | Peak memory, MiB |\n|---|---|---|---|")
        measure("Two lessons open, both run", container, lambda: time.sleep(10))
        measure("Starting Airflow", container, command("up"))
        time.sleep(30)
        measure("Airflow idle", container, lambda: time.sleep(60))
        for lab in sys.argv[1:] or course.lab_names():
            command("up", lab)()
            measure(f"Check {lab}, beside its Airflow", container, command("check", lab, "--solution"))
            with looking_at_airflow(learner, command("up", lab)()) as look:
                measure("  while its UI is in use", container, command("check", lab, "--solution"), look)
        command("up", "10")()
        learner.run("labs/ko/10-join-rules.ipynb")
        time.sleep(30)
        measure("Idle, with a lab's panel open too", container, lambda: time.sleep(60))


if __name__ == "__main__":
    main()
