"""Whether one task really waits for another. An edge is not enough, since a trigger rule can start a task early."""

from dagschool.models.flow import Flow
from dagschool.models.rules import RUN, SUCCESS, WAIT, decide


def waits_for(flow: Flow, task: str, slow: str) -> bool:
    """Whether `task` is still waiting while `slow` runs, if every other task that can start has succeeded."""
    states: dict[str, str | None] = {}
    for name, each in flow.tasks.items():
        action = decide(each.rule, (states[parent] for parent in each.parents)).action
        states[name] = None if name == slow or action == WAIT else SUCCESS if action == RUN else action
    return states[task] is None
