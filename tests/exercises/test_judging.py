"""What a learner sees when an answer goes wrong in each way, and what the notebook keeps."""

import os
import subprocess
import sys

import pytest

import dagschool
from dagschool import i18n
from dagschool.exercises import Answer
from dagschool.exercises.catalogue import find
from dagschool.exercises.judging import MOST_CHARACTERS, judge
from dagschool.exercises.order import waits_for
from dagschool.views.exercise import verdict
from dagschool.workspace import Workspace

RULE, JOIN = find("10-rule"), find("10-join")


def said(exercise, code, **notebook):
    return verdict(judge(exercise, code, notebook)).text


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x = 1\ndef broken(:\n", "Line 3 of the cell raised an error:\ndef broken(:\n\nSyntaxError"),
        ("import nothing_like_it", "ModuleNotFoundError: No module named 'nothing_like_it'"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("def other(): pass", "does not define `none_failed_min_one_success`"),
        ("def none_failed_min_one_success(parents):\n    return parents[1]", "return parents[1]\n\nIndexError"),
        ("def none_failed_min_one_success(parents):\n    print('saw', parents)", "Printed:\nsaw ['success']"),
        ("def none_failed_min_one_success():\n    pass", "takes 0 positional arguments"),
        ("#" * (MOST_CHARACTERS + 1), "more than 50000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_in_the_code_is_a_message(code, words):
    text = said(RULE, code)
    assert words in text and "Traceback" not in text and "Hint 1 of 2" in text


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (('DAG("restock")', 'DAG("other")'), "creates no Dag with the id `restock`"),
        (('task_id="print_labels"', 'task_id="labels"'), "has no task `print_labels`"),
        (('"none_failed"', '"non_failed"'), "Line 13 of the cell raised an error"),
        ((">> print_labels", ">> print_labels >> order_local"), "Cycle detected"),
    ],
)
def test_a_faulty_dag_is_a_message(edit, words):
    assert words in said(JOIN, JOIN.edited([edit]))


def test_the_smallest_wrong_case_is_shown_with_its_picture():
    view = verdict(judge(JOIN, JOIN.edited(JOIN.wrong["hides_a_failure"])))
    assert "The param `suppliers` is `['order_local']`. These tasks fail: `order_local`." in view.text
    assert "upstream_failed | success" in view.text and "<img" in view.html


def test_each_hint_is_inside_the_one_before_and_the_solution_inside_the_last():
    html = str(verdict(judge(RULE, "")).html)
    assert html.index("Hint 1") < html.index("Hint 2") < html.index("Show the solution") < html.index("</details>")


def test_an_answer_reads_the_notebooks_names_but_must_define_its_own():
    notebook = {"helper": lambda parents: dagschool.decide("none_failed_min_one_success", parents).action}
    assert judge(RULE, "none_failed_min_one_success = helper", notebook).passed
    assert list(notebook) == ["helper"]
    assert not judge(RULE, "", {"none_failed_min_one_success": notebook["helper"]}).passed


def test_a_dag_in_a_variable_counts_but_one_of_the_notebooks_does_not():
    answer = Answer("from airflow.sdk import DAG\nmine = DAG('mine')")
    assert list(answer.dags) == ["mine"] and not Answer("", answer.names).dags


def test_an_answer_saved_on_windows_is_the_same():
    assert judge(JOIN, "\ufeff" + JOIN.solution.replace("\n", "\r\n")).passed


def test_what_an_answer_returns_stays_text():
    view = verdict(judge(RULE, "def none_failed_min_one_success(parents):\n    return '<script>x</script>'"))
    assert "&lt;script&gt;" in view.html and "<script>" not in view.html


def test_files_that_an_answer_writes_are_thrown_away(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert judge(RULE, "open('left.txt', 'w').close()\n" + RULE.solution).passed
    assert not list(tmp_path.iterdir())


def test_interrupting_the_kernel_stops_the_check():
    with pytest.raises(KeyboardInterrupt):
        judge(RULE, "def none_failed_min_one_success(parents):\n    raise KeyboardInterrupt")


def test_a_pass_goes_on_the_map_and_a_later_mistake_does_not_undo_it(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path)
    workspace.choose("ko")
    cells = [f"%%exercise 10-{name}\n{code}" for name, code in [("rule", RULE.solution), ("rule", "1/0"), ("x", "1")]]
    program = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.extension_manager.load_extension("dagschool")
assert all(shell.run_cell(cell).success for cell in {cells!r})
assert "none_failed_min_one_success" not in shell.user_ns
"""
    environment = os.environ | {"DAGSCHOOL_DIR": str(tmp_path), "IPYTHONDIR": str(tmp_path / "ipython")}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert "정답입니다" in output and "ZeroDivisionError" in output and "`10-x`" in output
    assert workspace.passed("exercises") == {"10-rule"}
    monkeypatch.setenv("DAGSCHOOL_DIR", str(tmp_path))
    with i18n.using("en"):
        assert "Join rules | ■□□□ |" in dagschool.my_progress().text


@pytest.mark.parametrize("name", dir(dagschool))
def test_each_name_that_the_package_offers_exists(name):
    assert getattr(dagschool, name) is not None


def test_a_task_that_fails_only_by_a_name_error_is_not_right():
    orders = find("09-orders")
    skips = orders.solution.replace("ValueError", "AirflowSkipException")
    assert skips != orders.solution and not judge(orders, skips).passed
    assert "uses `AirflowSkipException`, which this cell neither defines nor imports" in said(orders, skips)


@pytest.mark.parametrize(
    ("schedule", "wiring", "words"),
    [
        (None, "a >> b", "with the brackets"),
        (None, "a() >> b", "with the brackets"),
        (None, "a >> b()", "with the brackets"),
        (None, "[a()] >> [b()]", "cannot join a list to a list"),
        ("18 30 * * *", "a()", "minute, hour"),
        ("30 18 * *", "a()", "minute, hour"),
        (None, "a.override(retrys=2)()", "does not accept the argument"),
        (None, "task(lambda date: 1, task_id='c')()", "without one of its arguments"),
    ],
)
def test_a_beginners_first_mistakes_are_explained(schedule, wiring, words):
    tasks = "from airflow.sdk import DAG, task\n@task\ndef a(): pass\n@task\ndef b(): pass\n"
    assert words in said(find("00-first"), f"{tasks}with DAG('open_shop', schedule={schedule!r}):\n    {wiring}")


@pytest.mark.parametrize(
    ("arguments", "value"),
    [("logical_date", "logical_date"), ("**context", "context['ds']")],
)
def test_a_date_that_the_run_lacks_is_explained(arguments, value):
    source = (
        f"from airflow.sdk import DAG, task\nwith DAG('sale_prices'):\n    @task\n    def read_prices({arguments}):\n"
    )
    source += f"        return {value}\n    task(lambda prices: prices, task_id='reduce_prices')(read_prices())"
    assert "A run with no logical date has no" in said(find("00-discount"), source)


@pytest.mark.parametrize(
    ("arguments", "date", "words"),
    [("", "logical_date", "has an argument of that name"), ("ds", "ds", "This value is a string")],
)
def test_a_misused_context_value_is_explained(arguments, date, words):
    dates = find("00-dates")
    source = dates.edited(dates.stub).replace("2025-03-03", "{{ ds }}").replace('pendulum.now("UTC")', date)
    assert words in said(dates, source.replace("def week_before()", f"def week_before({arguments})"))


@pytest.mark.parametrize(("language", "sunday"), [("en", "Sunday"), ("ko", "일요일"), ("ar", "الأحد")])
def test_a_weekday_is_named_in_the_learners_language(language, sunday):
    evenings = find("00-evenings")
    with i18n.using(language):
        assert sunday in said(evenings, evenings.edited(evenings.stub))


def test_whole_seconds_are_shown_without_a_fraction():
    recovery = find("08-recovery")
    words = said(recovery, recovery.edited(recovery.stub))
    assert "290" in words and "290.0" not in words


def shown_for(name, label=None):
    exercise = find(name)
    return said(exercise, exercise.edited(exercise.wrong[label] if label else exercise.stub))


def test_a_branchs_row_says_where_it_went():
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, task

    for choice, words in ("left", "Went on to: left"), (None, "Chose no task."):
        with DAG("fork") as dag:
            task.branch(lambda choice: choice, task_id="choose")(choice) >> [
                EmptyOperator(task_id=name) for name in ("left", "right")
            ]
        assert words in dagschool.show_run(dagschool.run_dag(dag)).text


def test_files_of_csv_rows_are_shown_one_to_a_line():
    assert "cairo.csv: 201,120 | 202,80\nriyadh.csv: " in shown_for("03-marker", "keeps_a_removed_shop")


def test_a_sensors_picture_names_the_dags_of_the_exercise():
    assert "order_goods: logical_date=" in shown_for("04-delta")


def test_a_stuck_chart_names_a_limit_whose_bars_are_too_short_for_it():
    assert "max_active_runs" in shown_for("12-flowers", "one_run").partition("What holds them:")[2].splitlines()[0]


def test_an_error_that_also_breaks_the_picture_is_shown_once():
    assert shown_for("15-other_team", "function_that_raises").count("unexpected keyword argument 'hour'") == 1


def test_a_replaced_function_also_changes_the_task_that_is_made_of_it():
    answer = Answer("from airflow.sdk import DAG, task\n@task\ndef ask(): return 0\nwith DAG('shop'): ask()")
    for reply in 1, 2:
        answer.replace("ask", lambda reply=reply: reply)
        assert dagschool.run_dag(answer.dag("shop")).returned("ask") == reply


@pytest.mark.parametrize(("rule", "waits"), [("all_done", True), ("one_success", False), ("always", False)])
def test_an_edge_makes_a_task_wait_only_if_the_rules_on_the_way_do(rule, waits):
    flow = dagschool.Flow("[slow, quick] >> gate >> last", rules={"gate": rule})
    assert waits_for(flow, "last", "slow") == waits


@pytest.mark.parametrize(
    ("name", "edit", "feature"),
    [
        ("04-assets", ("schedule=[sales, costs]", "schedule=[Asset.ref(name='sales'), costs]"), "AssetNameRef"),
        ("14-limits", ('"retries": 2', '"retries": 2, "retry_exponential_backoff": 1.1'), "retry_exponential_backoff"),
    ],
)
def test_what_a_model_does_not_cover_is_named_and_is_neither_right_nor_wrong(name, edit, feature):
    exercise = find(name)
    result = judge(exercise, exercise.edited([edit]))
    assert result.undecided and not result.passed and not result.wrong
    text = verdict(result).text
    assert text.startswith("This exercise cannot tell") and feature in text and "Hint 1" in text


def test_a_case_that_went_wrong_before_a_models_limit_is_still_shown():
    states = find("04-states")
    by_context = ("execution_delta=timedelta(hours=6)", "execution_date_fn=lambda date, params: date")
    assert judge(states, states.edited([by_context])).undecided
    assert "still watch `ingest_sales.load`" in said(states, states.edited([by_context, ('"load"', '"fetch"')]))
