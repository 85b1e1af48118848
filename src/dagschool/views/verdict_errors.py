"""The errors of the tasks that failed in a lab's check. Those that a scenario caused on purpose are marked."""

from collections.abc import Callable, Iterable

from dagschool.i18n import _
from dagschool.lab.host.verdict import Verdict
from dagschool.lab.wire import Message
from dagschool.views.advice import advice
from dagschool.views.page import Part, View, code, folded, listing, stack, strong
from dagschool.views.recording import recording


class TaskErrors:
    """Each error is shown once: beside the first wrong run that has it, or else at the end of the verdict."""

    def __init__(self, result: Verdict) -> None:
        # Logs hold times, and which tasks fail on the way may vary, so a stored notebook leaves them out.
        self.left = [] if recording() else [failure for each in result.scenarios for failure in each.failures]
        self.shown: set[tuple[str, str]] = set()
        self.on_purpose = _ids(finding for each in result.scenarios for finding in each.findings if _may_fail(finding))

    def of(self, findings: list[Message]) -> list[Part]:
        """The errors in these findings' runs."""
        ids = _ids(findings)
        own = [failure for failure in self.left if failure["id"] in ids]
        self.left = [failure for failure in self.left if failure["id"] not in ids]
        self.shown.update(map(_key, own))
        expected = [failure for failure in own if failure["id"] in self.on_purpose]
        parts: list[Part] = [*map(_with_log, _different([failure for failure in own if failure not in expected]))]
        if expected:
            parts.append(_("The scenario gave this run a problem on purpose, so a task should fail here:"))
        return [*parts, *(_with_log(failure, folded) for failure in _different(expected))]

    def rest(self, fold: bool) -> list[View]:
        unseen = [failure for failure in self.left if _key(failure) not in self.shown]
        other = _different([failure for failure in unseen if failure["id"] not in self.on_purpose])
        expected = _different([failure for failure in unseen if failure["id"] in self.on_purpose])
        section, views = folded if fold else stack, []
        if other:
            views.append(section(_("Other tasks that failed in this check:"), *map(_with_log, other)))
        if expected:
            title = _("Errors in the runs that the check gave a problem on purpose:")
            views.append(section(title, listing("\n".join(map(_headline, expected)))))
        return views


def _may_fail(finding: Message) -> bool:
    return bool(finding["kind"] == "may_fail" or finding.get("expected_run_state") == "failed")


def _ids(findings: Iterable[Message]) -> set[str]:
    return {task for finding in findings for task in finding.get("failed", ())}


def _headline(failure: Message) -> str:
    return f"{failure['task_id']}: {failure['error'] or 'failed'}"


def _key(failure: Message) -> tuple[str, str]:
    return failure["dag_id"], _headline(failure)


def _different(failures: list[Message]) -> list[Message]:
    """The same error in several runs counts once."""
    return list({_key(failure): failure for failure in failures}.values())


def _with_log(failure: Message, section: Callable[..., View] = stack) -> View:
    ending = [section(_("The end of its log:"), listing(failure["log"]))] if failure["log"] else []
    return stack(strong(code(_headline(failure))), *advice(failure["error"]), *ending)
