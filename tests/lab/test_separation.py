"""What a task changes in the learner's variables is undone before the next task."""

import pytest

from dagschool.lab.checks.separation import _remember

WAYS = {
    "a global": "count = 0\ndef work():\n    global count\n    count += 1\n    return count",
    "a new global": "def work():\n    global seen\n    seen = globals().get('seen', 0) + 1\n    return seen",
    "a nested list": "state = {'rows': []}\ndef work():\n    state['rows'].append(1)\n    return len(state['rows'])",
    "a default": "def work(rows=[]):\n    rows.append(1)\n    return len(rows)",
    "a closure": """
def make():
    count = 0
    def work():
        nonlocal count
        count += 1
        return count
    return work
work = make()""",
}


@pytest.mark.parametrize("source", WAYS.values(), ids=WAYS)
def test_a_second_task_starts_from_what_the_import_left(source):
    names = {}
    exec(compile(source, "/dags/shop.py", "exec"), names)
    undo = _remember([work := names["work"]], "/dags")
    assert [work(), work()] == [1, 2]
    for step in undo:
        step()
    assert work() == 1
