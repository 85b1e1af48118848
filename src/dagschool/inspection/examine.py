"""Turn what was read from a project into a report."""

from collections.abc import Iterable
from dataclasses import replace

from dagschool.inspection.analysis import analyse
from dagschool.inspection.dates import check_dates
from dagschool.inspection.facts import DagFacts
from dagschool.inspection.neighbours import Neighbours
from dagschool.inspection.origin import StandIn
from dagschool.inspection.pools import check_pools
from dagschool.inspection.project import Project
from dagschool.inspection.report import DagReport, Examined, Finding, Note, Report
from dagschool.inspection.sensors import check_sensors
from dagschool.inspection.year import BEYOND_THE_MODEL
from dagschool.models.flow import Flow
from dagschool.models.scheduler.tasks import DEFAULT_POOL


def examine(project: Project) -> Report:
    dags: list[DagFacts] = [dag for file in project.files for dag in file.dags]
    unread = {dag_id: error for file in project.files for dag_id, error in file.unread.items()}
    is_whole = project.has_folder and not unread and all(file.status != "unread" for file in project.files)
    neighbours = Neighbours(dags, is_whole)
    about_pools: dict[int, list[Finding | Note]] = {}
    for dag, found in check_pools(dags, neighbours, project.pools, project.parallelism):
        about_pools.setdefault(id(dag), []).append(found)
    sized = {DEFAULT_POOL, *project.pools}
    reports = [_examine(dag, neighbours, about_pools.get(id(dag), []), sized) for dag in dags]
    unread |= {dag.dag_id: dag.not_covered for dag in dags if dag.not_covered}
    return Report(project.name, tuple(_with_acceptances(reports)), unread, project.files)


def examine_flow(flow: Flow) -> Report:
    return Report("", (replace(analyse("", flow, {}), examined=_of_flow(flow)),))


def _of_flow(flow: Flow) -> Examined:
    return Examined(len(flow.tasks), sum(bool(task.decides) for task in flow.tasks.values()))


def _examine(dag: DagFacts, neighbours: Neighbours, about_pools: list[Finding | Note], sized: set[str]) -> DagReport:
    if dag.not_covered:
        report, examined = DagReport(dag.dag_id, dag.flow, (), (), ()), Examined()
    else:
        report = analyse(dag.dag_id, dag.flow, {name: task.code for name, task in dag.tasks.items()})
        examined = _of_flow(dag.flow)
    about_sensors, sensors = check_sensors(dag, neighbours)
    try:
        about_dates = check_dates(dag, neighbours)
    except BEYOND_THE_MODEL:
        about_dates = [Note("timetable", (dag.timing.timetable,))]
    if any(one.kind == "date_shift" for one in about_dates):  # Its repair is also that of a sensor whose run changes.
        about_sensors = [one for one in about_sensors if one.kind != "date_shift"]
    found = [*_sure(dag, report.findings), *report.notes, *about_dates, *about_sensors, *about_pools]
    found += [Note("left_out", dag.left_out)] * bool(dag.left_out)
    missing = tuple(dict.fromkeys(one.name for one in sorted(dag.origin.rests_on, key=_is_code)))
    found += [Note("unsure_graph", missing)] * ("graph" in dag.origin.unsure)
    date_readers = sum(bool(task.dates.names) for task in dag.tasks.values())
    found += [Note("unsure_schedule", missing)] * ("schedule" in dag.origin.unsure and date_readers > 0)
    has_dates = dag.timing.kind in ("scheduled", "assets")
    waiting = {one.task_id for one in dag.waiters if not one.triggers and neighbours.awaited_by(one, dag)}
    return replace(
        report,
        findings=tuple(_placed(dag, one) for one in found if isinstance(one, Finding)),
        cautions=tuple(_placed(dag, one) for one in _sure(dag, report.cautions)),
        notes=tuple(
            one._replace(place=dag.places.tasks.get(one.task, dag.places.dag)) for one in found if isinstance(one, Note)
        ),
        examined=examined._replace(
            date_readers=date_readers * has_dates,
            sensors=sensors,
            pooled_sensors=sum(dag.tasks[name].pool in sized for name in waiting),
        ),
        facts=dag,
    )


def _is_code(missing: StandIn) -> bool:
    """A missing value is a likelier cause of a change than missing code, so a note names it first."""
    return missing.kind in ("module", "operator")


def _sure(dag: DagFacts, findings: Iterable[Finding]) -> Iterable[Finding]:
    """Leave out the findings that other values in place of the stand-ins could take away."""
    flow = dag.flow
    unsure = flow.mask(dag.origin.unsure_tasks & set(flow.tasks))
    for finding in findings:
        if finding.kind == "bad_choice":
            is_sure = "graph" not in dag.origin.unsure
        elif finding.kind in ("skipped_join", "unreachable"):
            is_sure = not unsure & (flow.mask(finding.tasks) | flow.above(finding.tasks))
        else:  # The scenario is that of the first task.
            tasks = tuple(name for name in finding.tasks if not unsure & flow.below([name]))
            is_sure = tasks[:1] == finding.tasks[:1] and not unsure & flow.below(finding.at)
            finding = replace(finding, tasks=tasks)
        if is_sure:
            yield finding


def _placed(dag: DagFacts, finding: Finding) -> Finding:
    """A finding stands where its repair is made. A task that is never chosen stands at its own line."""
    if finding.line:
        return finding
    names = finding.tasks if finding.kind == "unreachable" else finding.at
    file, line = dag.places.tasks[names[0]] if names else dag.places.dag
    return replace(finding, file=file, line=line)


def _with_acceptances(reports: list[DagReport]) -> Iterable[DagReport]:
    """Set the accepted findings aside, and note each comment that accepts nothing."""
    pairs = [(report, report.facts.acceptances if report.facts else ()) for report in reports]
    accounted_for = {
        comment
        for report, comments in pairs
        for comment in comments
        if any(map(comment.accepts, (*report.findings, *report.cautions)))
    }
    for report, comments in pairs:
        accepted = [one for one in (*report.findings, *report.cautions) if any(each.accepts(one) for each in comments)]
        idle = [comment for comment in comments if comment not in accounted_for]
        accounted_for.update(idle)
        yield replace(
            report,
            findings=tuple(one for one in report.findings if one not in accepted),
            cautions=tuple(one for one in report.cautions if one not in accepted),
            notes=(*report.notes, *(Note("accepts_nothing", (one.kind,), place=one.place) for one in idle)),
            accepted=tuple(accepted),
        )
