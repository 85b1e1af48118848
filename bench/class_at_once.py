"""python -m bench.class_at_once [LEARNERS]: a class, of ten by default and forty at most, checks the capstone at once.

Each learner is on the real hub, with JupyterLab and a running Airflow. Every other one has a wrong repair.
It exits with 1 if any verdict is wrong. It takes many minutes and has no baseline, so `make bench` leaves it out.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import httpx
import psutil

from bench.learner_cost import sample

PASSES = "passes"


def answers(lab, count):
    """A patch to the solution (or None) and the verdict that it must get, for each learner."""
    from tests.end_to_end.variants import caught_by, patches

    right = itertools.cycle((patch, PASSES) for patch in [None, *patches(lab, "other")])
    wrong = itertools.cycle((patch, caught_by(patch)) for patch in patches(lab, "wrong"))
    return [next(wrong if number % 2 else right) for number in range(count)]


def log_in(room, slip):
    """Through the login form and the proxy, until their JupyterLab answers."""
    with httpx.Client(base_url=room.url, follow_redirects=True, trust_env=False, timeout=600) as browser:
        browser.get("/hub/login")
        form = {"username": slip.login, "password": slip.password, "_xsrf": browser.cookies["_xsrf"]}
        answer = browser.post("/hub/login", data=form)
        while "spawn-pending" in answer.raise_for_status().url.path:
            time.sleep(1)
            answer = browser.get(answer.url)


def hand_in(room, slip, lab, patch):
    from dagschool.lab_files import code_files
    from tests.end_to_end.variants import patched, solved

    with tempfile.TemporaryDirectory() as folder:
        answer = patched(lab, patch, Path(folder)) if patch else solved(lab, Path(folder))
        for name, path in code_files(answer).items():
            write = ["docker", "exec", "-i", room.container(slip), "tee", f"workspace/labs/{lab.name}/{name}"]
            subprocess.run(write, input=path.read_bytes(), stdout=subprocess.DEVNULL, check=True)


def check(room, slip, lab):
    """The scenarios that failed, or else one word for the verdict; and the seconds that it took."""
    began = time.monotonic()
    command = ["docker", "exec", room.container(slip), "dagschool", "lab", "check", lab.number, "--json"]
    run = subprocess.run(command, capture_output=True, encoding="utf-8")
    verdict = json.loads(run.stdout or "{}")
    if "scenarios" not in verdict or verdict["problem"]:
        got = [f"no verdict: {verdict.get('problem') or verdict.get('error') or run.stderr[-300:]!r}"]
    else:
        got = [PASSES] if verdict["passed"] else [each["name"] for each in verdict["scenarios"] if not each["passed"]]
    return got, time.monotonic() - began


def at_once(work, slips, containers=()):
    """The results, the seconds until the last one, and samples of every container's CPU time and memory meanwhile."""
    began, samples = time.monotonic(), [[sample(name) for name in containers]]
    with ThreadPoolExecutor(len(slips)) as pool:
        running = [pool.submit(work, slip) for slip in slips]
        while wait(running, 1).not_done:
            samples.append([sample(name) for name in containers])
    seconds = time.monotonic() - began
    return [each.result() for each in running], seconds, [*samples, [sample(name) for name in containers]]


def main(count):
    from dagschool.classroom.process import Hub
    from dagschool.lab.manifest import Manifest
    from tests.browser.hub import classroom

    lab = Manifest.load(12)
    with tempfile.TemporaryDirectory() as folder, classroom(Path(folder).resolve()) as room:
        slips = [
            room.enrol(f"Mina {a}{b}", "en") for a, b in itertools.islice(itertools.product("BDHJKMNS", "aeiou"), count)
        ]
        given, containers = answers(lab, count), [room.container(slip) for slip in slips]
        room.start()
        _, logins, _ = at_once(lambda slip: log_in(room, slip), slips)
        for slip, (patch, _expected) in zip(slips, given, strict=True):
            hand_in(room, slip, lab, patch)
        _, starts, _ = at_once(lambda slip: room.execute(slip, "dagschool", "lab", "up", lab.number), slips)
        results, seconds, samples = at_once(lambda slip: check(room, slip, lab), slips, containers)
        hub = Hub(room.roster.folder).running()
        hubs_memory = sum(each.memory_info().rss for each in (hub, *hub.children(recursive=True))) >> 20

    print("| Learner | Answer | Expected | Got | Right | Clock, s | CPU, s | Peak memory, MiB |\n" + "|---" * 8 + "|")
    right = 0
    for slip, (patch, expected), (got, took), its in zip(
        slips, given, results, zip(*samples, strict=True), strict=True
    ):
        cpu, memory = zip(*its, strict=True)
        right += expected in got
        row = [slip.login, patch.stem if patch else "solution", expected, " ".join(got)]
        row += ["yes" if expected in got else "NO", f"{took:.0f}", f"{cpu[-1] - cpu[0]:.0f}", str(max(memory))]
        print("|", " | ".join(row), "|")
    peak = max(sum(memory for _cpu, memory in moment) for moment in samples)
    print(
        f"\nRight verdicts: {right} of {count}, on {os.cpu_count()} cores and {psutil.virtual_memory().total >> 20} MiB."
    )
    print(
        f"All logged in after {logins:.0f} s, had Airflow {starts:.0f} s later, and had a verdict {seconds:.0f} s later."
    )
    print(
        f"Peak memory of the learners together: {peak} MiB. The hub, its proxy and the teacher's page: {hubs_memory} MiB."
    )
    return right == count


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if sys.argv[1:] else 10) else 1)
