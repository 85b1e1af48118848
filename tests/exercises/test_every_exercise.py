"""Every exercise of the course: the stub fails, the solution passes, and each tempting wrong answer fails."""

import ast
import re
import tomllib

import pytest

from dagschool import course, i18n
from dagschool.build.edition import Edition
from dagschool.build.source import Code, read
from dagschool.exercises.catalogue import of_lesson, prediction
from dagschool.exercises.judging import judge
from dagschool.views.exercise import sentence, verdict

EXERCISES = [exercise for lesson in course.lesson_names() for exercise in of_lesson(lesson)]
every_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.id)
every_lesson = pytest.mark.parametrize("lesson", course.lesson_names())


def variants(kind):
    found = [(exercise, name, edits) for exercise in EXERCISES for name, edits in getattr(exercise, kind).items()]
    return pytest.mark.parametrize(("exercise", "edits"), [pytest.param(e, v, id=f"{e.id}-{n}") for e, n, v in found])


def shown(result):
    texts = {}
    for language in i18n.LANGUAGES:
        with i18n.using(language):
            texts[language] = verdict(result).text
    return texts["en"]


def code_of(lesson):
    return [part.text for part in read(Edition(lesson, "en").source) if isinstance(part, Code)]


@every_exercise
def test_the_solution_passes_and_every_case_can_be_worded(exercise):
    result = judge(exercise, exercise.solution)
    assert result.passed, shown(result)
    assert len(result.cases) >= 3 and all(case.judged for case in result.cases)
    assert {case.kind for case in result.cases} == set(exercise.cases)
    for language in i18n.LANGUAGES:
        with i18n.using(language):
            assert all(sentence(exercise, case) for case in result.cases)


@every_exercise
def test_the_stub_fails_in_the_same_way_each_time(exercise):
    first, second = (judge(exercise, exercise.edited(exercise.stub)) for _ in range(2))
    assert first.untouched and not first.passed and not first.undecided
    assert shown(first) == shown(second)


@variants("wrong")
def test_a_tempting_wrong_answer_fails(exercise, edits):
    result = judge(exercise, exercise.edited(edits))
    assert not result.passed and not result.untouched and not result.undecided, shown(result)
    assert not re.search("SyntaxError|IndentationError|NameError", shown(result)), "the wrong answer is only a typo"


@variants("right")
def test_another_right_answer_passes(exercise, edits):
    result = judge(exercise, exercise.edited(edits))
    assert result.passed, shown(result)


@every_exercise
def test_it_has_wrong_answers_and_hints_and_an_empty_cell_fails(exercise):
    assert exercise.wrong and len(exercise.hints) >= 2
    assert "Hint 1" in shown(judge(exercise, ""))


def translated(table):
    """Every {language: text} in a TOML table."""
    if isinstance(table, dict) and "en" in table:
        yield table
    elif isinstance(table, dict | list):
        for value in table.values() if isinstance(table, dict) else table:
            yield from translated(value)


@pytest.mark.parametrize("file", sorted(course.EXERCISES.glob("*/*.toml")), ids=lambda f: f"{f.parent.name}/{f.name}")
def test_each_text_is_in_every_language_with_the_same_code(file):
    for texts in translated(tomllib.loads(file.read_text(encoding="utf-8"))):
        assert set(texts) == set(i18n.LANGUAGES), texts
        assert len({frozenset(re.findall(r"`[^`]*`|\{\w+\}", text)) for text in texts.values()}) == 1, texts


@every_lesson
def test_a_lesson_holds_its_exercises_and_most_are_airflow_code(lesson):
    exercises = of_lesson(lesson)
    assert [code.split()[1] for code in code_of(lesson) if code.startswith("%%exercise")] == [e.id for e in exercises]
    assert len(exercises) >= 3
    assert sum("airflow" in exercise.solution for exercise in exercises) > len(exercises) / 2


@every_lesson
def test_each_prediction_has_notes_on_its_wrong_options(lesson):
    predictions = [code for code in code_of(lesson) if re.search(r"\bpredict\(", code)]
    assert predictions
    for code in predictions:
        assert (notes := re.search(r'notes="([\w-]+)"', code)) and prediction(notes[1]), code


@every_lesson
def test_a_lesson_imports_from_dagschool_in_one_line_and_links_to_airflows_documentation(lesson):
    visible = [p.text for p in read(Edition(lesson, "en").source) if isinstance(p, Code) and "checks" not in p.tags]
    assert re.findall(r"(?m)^(?:from|import) dagschool\S*", "\n".join(visible)) == ["from dagschool"]
    assert not re.findall(r"(?m)^\s*assert .*", "\n".join(visible)), "assertions belong in cells tagged `checks`"
    assert "https://airflow.apache.org/docs/apache-airflow/3.4.1/" in Edition(lesson, "en").source.read_text("utf-8")


@pytest.mark.parametrize("exercise", [each for each in EXERCISES if "timedelta(" in each.solution], ids=lambda e: e.id)
def test_a_pendulum_duration_does_as_well_as_a_timedelta(exercise):
    result = judge(exercise, "import pendulum\n" + exercise.solution.replace("timedelta(", "pendulum.duration("))
    assert result.passed, shown(result)


@pytest.mark.parametrize("exercise", [each for each in EXERCISES if "with DAG(" in each.solution], ids=lambda e: e.id)
def test_a_harmless_task_that_a_model_does_not_cover_is_never_called_wrong(exercise):
    tree = ast.parse(exercise.solution)
    for node in ast.walk(tree):
        if isinstance(node, ast.With) and "DAG(" in ast.unparse(node.items[0]):
            node.body += ast.parse("EmptyOperator(task_id='tidy').as_teardown()").body
    result = judge(
        exercise, "from airflow.providers.standard.operators.empty import EmptyOperator\n" + ast.unparse(tree)
    )
    assert result.passed or result.undecided, shown(result)
