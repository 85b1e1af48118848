"""How a verdict shows the values that a check compared."""

import re

import pytest

from dagschool import i18n
from dagschool.lab.checks.expect import Expect
from dagschool.lab.host.verdict import ScenarioResult, Verdict
from dagschool.lab.manifest import Manifest
from dagschool.views.verdict import verdict

LAB = Manifest.load(12)


def view(**facts):
    expect = Expect()
    for fact, (actual, expected) in facts.items():
        expect.equal(fact, actual, expected)
    return verdict(Verdict(LAB, [ScenarioResult("all_year", expect.findings)]), pictures=False)


def shown(**facts):
    return view(**facts).text


@pytest.mark.parametrize(
    ("language", "friday"),
    [("en", "Fri 2025-01-03 02:00"), ("ko", "2025-01-03 02:00 (금)"), ("ar", "2025-01-03 02:00 (الجمعة)")],
)
def test_a_weekday_is_in_the_learners_language(language, friday):
    with i18n.using(language):
        assert f"riyadh {friday}" in shown(due=(["riyadh Fri 2025-01-03 02:00"], []))


def test_a_list_has_its_label_above_it_and_a_single_value_beside_it():
    lines = shown(due=(["a"], ["b"]), total=("1", "2")).splitlines()
    assert f"{LAB.facts['total']['en']} | 1 | 2" in lines
    assert lines[lines.index(LAB.facts["due"]["en"]) + 1 :][:4] == ["What happened", "a", "What should happen", "b"]


@pytest.mark.parametrize(
    ("actual", "expected", "marked"),
    [
        (["a", "b", "b"], ["a", "b", "c"], ["b", "c"]),
        ({"x": "1\n2", "y": 3}, {"x": "1\n2", "y": 4}, ["y: 3", "y: 4"]),
        (["<i>"], ["a"], ["&lt;i&gt;", "a"]),
        ([], ["a"], []),
    ],
)
def test_the_lines_that_differ_are_highlighted(actual, expected, marked):
    assert re.findall('<b style="background[^>]*>(.*?)</b>', view(due=(actual, expected)).html) == marked
