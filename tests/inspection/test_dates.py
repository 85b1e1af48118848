"""`date_shift` and `empty_interval`."""

from datetime import datetime

import pytest

from dagschool import Schedule, run_dag
from tests.inspection.project import Written

DAG = """
def query(start, end): return f"{{start}}..{{end}}"
def day_of(context): return context["ds"]
def from_current(): return get_current_context()["logical_date"]
def takes_all(ds, **rest): return ds
def day_before(moment): return moment - timedelta(days=1)
class Own(BaseOperator):
    def execute(self, context): return self.day(context)
    def day(self, context): return context["ds_nodash"]
with DAG("d", schedule={schedule}, start_date=start("Asia/Seoul"), user_defined_macros={{"ts": 1, "back": day_before}}):
    {tasks}
"""
FROM, TO = "{{ data_interval_start }}", "{{ data_interval_end }}"


def dag(tmp_path, tasks, schedule='"0 2 * * *"', **options):
    return Written(tmp_path, DAG.format(tasks=tasks, schedule=schedule), **options)


def bash(command):
    return f"BashOperator(task_id='t', bash_command={command!r})"


def python(parameters, *body, given=""):
    return "\n    ".join([f"def f({parameters}):", *(f"    {line}" for line in body), f"task(f, task_id='t')({given})"])


@pytest.mark.parametrize(
    "tasks",
    [
        bash("export {{ ds }}"),
        bash("export {{ macros.ds_add(ds, -1) }}"),
        bash("export {{ execution_date.strftime('%Y') }}"),
        bash("export {{ dag_run.logical_date | ds }}"),
        bash("{% if ds_nodash > '2' %} export {% endif %}"),
        bash("export.sh"),
        "BashOperator(task_id='t', bash_command='x', env={'DAY': '{{ ds }}'})",
        "BashOperator.partial(task_id='t', bash_command='x {{ ds }}').expand(env=[{}])",
        "task.bash(lambda: 'export {{ ds }}', task_id='t')()",
        "Own(task_id='t')",
        python("day", "return day", given="'{{ ds }}'"),
        python("ds=None", "return ds"),
        python("**context", "return context['data_interval_start']"),
        python("**context", "return context.get('ds')"),
        python("**context", "run = context['dag_run']", "return run.logical_date"),
        python("**context", "return day_of(context)"),
        python("**context", "return takes_all(**context)"),
        python("**context", "return 'sales/{ds}'.format(**context)"),
        python("", "return from_current()"),
    ],
)
def test_each_way_of_reading_a_date_that_shifts(tmp_path, tasks):
    (tmp_path / "export.sh").write_text("{% include 'inner.sh' %}")
    (tmp_path / "inner.sh").write_text("export {{ ds }}")
    [finding] = dag(tmp_path, tasks, written_for_2=True).report.findings
    assert (finding.kind, finding.tasks) == ("date_shift", ("t",))


@pytest.mark.parametrize(
    "tasks",
    [
        bash("export ds"),
        bash("export {{ data_interval_end | ds }}"),
        bash("export {{ params.ds }} {{ run_id }} {{ ts }}"),
        bash("{# {{ ds }} #} {% raw %}{{ ds }}{% endraw %}"),
        bash("{% for ds in [1] %}{{ ds }}{% endfor %}"),
        "work('t', doc_md='{{ ds }}', on_failure_callback=day_of)",
        python("ds", "return ds", given="'2020-01-01'"),
        python("ds, **context", "return context['params']"),
        python("ds", "ds = load()", "return ds"),
        python("ds", "logging.info('for %s', ds)"),
        python("", "row = {'ds': 1}", "return row['ds']"),
    ],
)
def test_a_task_whose_dates_stay_the_same_is_not_reported(tmp_path, tasks):
    assert dag(tmp_path, tasks, written_for_2=True).kinds == []


@pytest.mark.parametrize(
    "schedule",
    [
        "None",
        "'@once'",
        "CronTriggerTimetable('0 2 * * *', timezone='UTC')",
        "CronDataIntervalTimetable('0 2 * * *', timezone='UTC')",
        "[Asset('a')]",
    ],
)
def test_a_schedule_that_means_the_same_on_both_is_not_reported(tmp_path, schedule):
    assert dag(tmp_path, bash("export {{ ds }}"), schedule, written_for_2=True).kinds == []


@pytest.mark.parametrize(
    "schedule", ["'0 2 * * *'", "'*/20 * * * *'", "'0 12,20 * * 1-5'", "'@monthly'", "timedelta(hours=6)"]
)
def test_a_real_task_gets_the_dates_that_the_shift_names_and_the_repair_keeps_the_old_one(tmp_path, schedule):
    written = dag(tmp_path, python("ds", "return ds"), schedule, written_for_2=True)
    old, new = (written.finding["details"][version] for version in ("airflow_2", "airflow_3"))
    due = datetime.fromisoformat(old["run_after"])

    def processed(real):
        return run_dag(real, *Schedule.from_dag(real).between(due, due)).returned("t")

    assert old["ds"] != new["ds"] == processed(written.dags["d"])
    assert (processed(written.repaired().dags["d"]), written.repaired().kinds) == (old["ds"], [])
    assert "schedule=" in written.source.splitlines()[written.finding["line"] - 1]


@pytest.mark.parametrize("catchup", [True, False])
def test_the_repair_keeps_the_catchup_of_airflow_2(tmp_path, catchup):
    written = dag(tmp_path, bash("export {{ ds }}"), f"'@daily', catchup={catchup}", written_for_2=True)
    assert ("catchup=True" in written.finding["code"]) == catchup


def test_the_repair_replaces_removed_names_in_every_task(tmp_path):
    tasks = bash("export {{ yesterday_ds }}") + "; BashOperator(task_id='u', bash_command='send {{ next_ds }}')"
    finding = dag(tmp_path, tasks, written_for_2=True).finding
    assert list(finding["tasks"]) == ["t"]
    assert "`yesterday_ds`: in a template, `{{ macros.ds_add(ds, -1) }}`" in finding["repair"]
    assert "`next_ds`: in a template, `{{ data_interval_end | ds }}`" in finding["repair"]


def test_an_interval_that_the_move_empties_is_part_of_the_shift(tmp_path):
    finding = dag(tmp_path, bash(f"copy {FROM} {TO}"), written_for_2=True).finding
    assert (finding["kind"], "also empty" in finding["reason"]) == ("date_shift", True)


@pytest.mark.parametrize(
    "tasks",
    [
        bash(f"copy {FROM} {TO}"),
        bash("copy {{ ds }} {{ data_interval_end | ds }}"),
        bash("copy {{ data_interval_start.add(hours=9) }} {{ data_interval_end.add(hours=9) }}"),
        f"BashOperator(task_id='t', bash_command='copy {FROM}', env={{'TO': '{TO}'}})",
        python("data_interval_start, data_interval_end", "return query(data_interval_start, data_interval_end)"),
        python(
            "**c",
            "a, b = c['data_interval_start'], c['data_interval_end']",
            "return a.isoformat() + '/' + b.isoformat()",
        ),
        python("dag_run", "return dag_run.data_interval_end - dag_run.data_interval_start"),
    ],
)
def test_each_way_of_reading_a_period(tmp_path, tasks):
    assert dag(tmp_path, tasks).kinds == ["empty_interval"]


@pytest.mark.parametrize(
    "tasks",
    [
        bash("copy {{ ds }}"),
        bash(f"copy --until {TO} --name {{{{ ds }}}}"),
        bash(f"copy {{{{ data_interval_start - macros.timedelta(days=1) }}}} {TO}"),
        bash(f"copy {{{{ macros.ds_add(data_interval_start | ds, -1) }}}} {TO}"),
        bash(f"{{% set a = data_interval_start %}} copy {{{{ a.start_of('day') }}}} {TO}"),
        bash(f"copy {{{{ back(data_interval_start) }}}} {TO}"),
        bash(f"copy {{{{ prev_data_interval_end_success or data_interval_start }}}} {TO}"),
        bash(f"psql -c \"select '{FROM}'::date - interval '1 day', '{TO}'\""),
        python(
            "data_interval_start, data_interval_end",
            "return query(data_interval_end.subtract(days=1), data_interval_end)",
        ),
        python(
            "data_interval_start, data_interval_end", "return query(day_before(data_interval_start), data_interval_end)"
        ),
        python(
            "data_interval_start, data_interval_end", "logging.info('%s', (data_interval_start, data_interval_end))"
        ),
        python(
            "a, b", "a = pendulum.parse(a)", "a -= timedelta(days=1)", "return query(a, b)", given=f"'{FROM}', '{TO}'"
        ),
    ],
)
def test_a_task_that_takes_no_period_from_its_run_is_not_reported(tmp_path, tasks):
    assert dag(tmp_path, tasks).kinds == []


@pytest.mark.parametrize(
    ("schedule", "is_empty"),
    [
        ("None", False),
        ("CronDataIntervalTimetable('0 2 * * *', timezone='UTC')", False),
        ("CronTriggerTimetable('0 2 * * *', timezone='UTC', interval=timedelta(days=1))", False),
        ("MultipleCronTriggerTimetable('0 2 * * *', '30 3 * * *', timezone='UTC')", True),
        ("CronPartitionTimetable('0 2 * * *', timezone='UTC')", True),
        ("[Asset('a')]", True),
        ("'@once'", True),
    ],
)
def test_which_timetables_give_no_period(tmp_path, schedule, is_empty):
    written = dag(tmp_path, bash(f"copy {FROM} {TO}"), schedule)
    assert written.kinds == ["empty_interval"] * is_empty
    assert not is_empty or written.finding["code"]


@pytest.mark.parametrize(
    "schedule",
    ["'0 2 * * *'", "timedelta(days=1)", "CronTriggerTimetable('@daily', timezone=pendulum.FixedTimezone(3600))"],
)
def test_a_real_task_gets_no_period_until_the_repair_is_made(tmp_path, schedule):
    hours = python(
        "data_interval_start, data_interval_end", "return (data_interval_end - data_interval_start).in_hours()"
    )
    written = dag(tmp_path, hours, schedule)
    due = datetime.fromisoformat(written.finding["details"]["run"]["run_after"])
    real = [written.dags["d"], written.repaired().dags["d"]]
    assert [run_dag(one, *Schedule.from_dag(one).between(due, due)).returned("t") for one in real] == [0, 24]
    assert written.repaired().kinds == []


def test_nothing_is_claimed_from_a_schedule_that_rests_on_a_stand_in(tmp_path):
    written = dag(tmp_path, bash(f"copy {FROM} {TO}"), unsure=frozenset({"schedule"}))
    assert (written.kinds, written.notes) == ([], ["unsure_schedule"])


def test_nothing_is_claimed_from_a_task_that_rests_on_a_stand_in(tmp_path):
    written = dag(tmp_path, bash(f"copy {FROM} {TO}"), unsure_tasks=frozenset({"t"}))
    assert (written.kinds, written.notes) == ([], ["unsure_readers"])
