"""Only `dagschool.airflow_internals` patches Airflow or uses its private names."""

import ast
from types import SimpleNamespace

import pytest

from dagschool import course
from dagschool.airflow_internals import patch
from dagschool.airflow_internals.runs import remember_valid_schemas

FILES = [
    path
    for folder in (course.PACKAGE, course.LABS, course.SOLUTIONS, course.EXERCISES)
    for path in folder.rglob("*.py")
]
OUTSIDE = {path: ast.parse(path.read_bytes()) for path in FILES if "airflow_internals" not in path.parts}
PYTHONS_OWN = {"_exit", "_replace", "_asdict", "_fields", "_repr_mimebundle_"}
MAY_BE_SET = {"sys.argv", "sys.path", "sys.dont_write_bytecode", "tempfile.tempdir"}
"""Settings that Python offers as variables."""
NOT_ABOUT_AIRFLOW = {
    "exercises/03-markers/judges.py": ["unittest.mock"],  # The order in which a folder is listed.
    "labs/08-several-schedulers/checks.py": ["builtins.hash", "sys._getframe"],  # A hash seed for each scheduler.
    "src/dagschool/lab/checks/separation.py": ["found.__defaults__"],  # It reads those of the learner's functions.
}


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name != "_"


def defined_by_us():
    nodes = [node for tree in OUTSIDE.values() for node in ast.walk(tree)]
    methods = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    stored = (node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    return methods | {node.attr for node in stored if ast.unparse(node.value) == "self"}


OURS = defined_by_us() | PYTHONS_OWN


def root(node):
    return root(node.value) if isinstance(node, ast.Attribute) else getattr(node, "id", None)


def offences(tree):
    nodes, imported = list(ast.walk(tree)), set()
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                path = f"{getattr(node, 'module', '')}.{alias.name}".strip(".")
                imported.add(alias.asname or alias.name.partition(".")[0])
                if any(map(is_private, path.split("."))) and not path.startswith("dagschool"):
                    yield path
                if path in ("dagschool.airflow_internals.patch", "unittest.mock"):
                    yield path
    for node in nodes:  # Another name for something that was imported, as in `kind = manager.SomeClass`.
        if isinstance(node, ast.Assign) and root(node.value) in imported:
            imported |= {target.id for target in node.targets if isinstance(target, ast.Name)}
    for node in nodes:
        if isinstance(node, ast.Attribute):
            is_patch = (
                isinstance(node.ctx, ast.Store) and root(node) in imported and ast.unparse(node) not in MAY_BE_SET
            )
            if (
                is_patch
                or node.attr in ("__defaults__", "__kwdefaults__")
                or (is_private(node.attr) and node.attr not in OURS)
            ):
                yield ast.unparse(node)
        elif isinstance(node, ast.Call) and root(node.func) == "setattr" and root(node.args[0]) in imported:
            yield ast.unparse(node)


def test_nothing_else_patches_airflow_or_uses_a_private_name():
    found = {str(path.relative_to(course.ROOT)): list(offences(tree)) for path, tree in OUTSIDE.items()}
    assert {path: names for path, names in found.items() if names} == NOT_ABOUT_AIRFLOW


@pytest.mark.parametrize(
    "code",
    [
        "from airflow.models.backfill import _create_backfill",
        "from airflow.sdk.definitions._internal.contextmanager import DagContext",
        "from dagschool.airflow_internals import patch",
        "scheduler._do_scheduling()",
        "import time\ntime.sleep = print",
        "from airflow import manager\nkind = manager.Manager\nkind.run, other = print, 1",
        "from airflow import DAG\nsetattr(DAG, 'test', print)",
        "function.__kwdefaults__['interval'] = 1",
    ],
)
def test_each_kind_of_offence_is_seen(code):
    assert list(offences(ast.parse(code)))


def test_a_patch_whose_target_has_moved_fails():
    with pytest.raises(AttributeError):
        patch(SimpleNamespace(), "gone", lambda original: original)


def test_a_remembered_schema_still_refuses_a_wrong_value_and_a_wrong_schema_is_never_remembered(monkeypatch):
    from airflow.sdk import Param
    from airflow.sdk.exceptions import ParamValidationError
    from jsonschema import Draft202012Validator, SchemaError

    monkeypatch.setattr(Draft202012Validator, "check_schema", Draft202012Validator.check_schema)  # To undo the patch.
    remember_valid_schemas()
    for _again in range(2):
        assert Param("a", enum=["a"]).resolve() == "a"
        with pytest.raises(ParamValidationError):
            Param("b", enum=["a"]).resolve()
        with pytest.raises(SchemaError):
            Param("a", enum="a").resolve()
