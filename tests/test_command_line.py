"""What every command shares: its help, `--lang`, `--dir` and Ctrl+C."""

import json
import re
import subprocess
import sys

import pytest

from dagschool import cli, doctor, i18n


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "dagschool", *arguments], capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(("language", "script"), [("ar", "[\u0621-\u064a]"), ("ko", "[가-힣]")])
def test_the_help_of_a_command_and_of_each_parameter_is_translated(language, script):
    lines = run("lab", "check", "--help", "--lang", language).stdout.splitlines()
    for start in ("NN", "--solution", "--json", "--lang", "--dir"):
        assert re.search(script, next(line for line in lines if line.strip().startswith(start)))
    assert re.search(script, lines[2])


@pytest.mark.parametrize("place", range(4))
def test_the_workspace_may_be_named_anywhere_on_the_line(tmp_path, place):
    arguments = ["lab", "status", "--json"]
    arguments[place:place] = ["--dir", str(tmp_path / "내 작업"), "--lang=ko"]
    assert json.loads(run(*arguments).stdout)["state"] == "down"
    assert (tmp_path / "내 작업" / "notebooks" / "ko").is_dir()


def test_ctrl_c_has_an_exit_code_that_no_verdict_has(monkeypatch):
    def interrupted(_workspace):
        raise KeyboardInterrupt

    monkeypatch.setattr(doctor, "examine", interrupted)
    monkeypatch.setattr(sys, "argv", ["dagschool", "doctor", "--lang=en"])
    with i18n.using("en"), pytest.raises(SystemExit) as ended:
        cli.main()
    assert ended.value.code == 130


@pytest.mark.parametrize("seconds", ["nan", "inf", "0"])
def test_a_timeout_outside_its_range_is_refused_before_any_file_is_read(tmp_path, seconds):
    done = run("explain", str(tmp_path), "--timeout", seconds)
    assert done.returncode == 2 and "'--timeout'" in done.stderr and not done.stdout
