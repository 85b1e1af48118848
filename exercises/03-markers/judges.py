import os
import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager
from functools import wraps
from pathlib import Path
from unittest import mock

import pendulum

from dagschool import run_dag
from dagschool.exercises import Answer, Cases
from dagschool.exercises.answer import FILE


def noon(day):
    """A logical date whose `ds` is this day."""
    return pendulum.parse(day).at(12)


def rows_in(path):
    return path.read_text().split() if path.exists() else None


class Source:
    """Stands in for `download`. It calls `look` after each row, and keeps what that returned."""

    def __init__(self, rows, look, fails):
        self.rows, self.look, self.fails, self.seen = rows, look, fails, []

    def __call__(self, day=None, file=None, shop=None):
        for row in self.rows:
            file.flush()  # The last row stays in the buffer until the task closes the file.
            file.write(f"{row}\n")
            self.seen.append(self.look())
            if self.fails:
                file.flush()
                raise ConnectionResetError


class Entries:
    """Like the result of `os.scandir`: an iterator that also works in `with`."""

    def __init__(self, entries):
        self.entries = iter(sorted(entries, key=lambda entry: entry.name, reverse=True))

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.entries)

    def close(self, *_error):
        pass

    __enter__, __exit__ = __iter__, close


@contextmanager
def marker_listed_last():
    """Each file system lists a folder in its own order. The verdict must not depend on it, so take the worst."""
    glob, listdir, iterdir, scandir = Path.glob, os.listdir, Path.iterdir, os.scandir

    def backwards(listing):
        return lambda *arguments, **options: sorted(listing(*arguments, **options), reverse=True)

    with (
        mock.patch("os.listdir", backwards(listdir)),
        mock.patch("os.scandir", lambda path=".": Entries(scandir(path))),
        mock.patch.object(Path, "glob", lambda *arguments, **options: iter(backwards(glob)(*arguments, **options))),
        mock.patch.object(Path, "iterdir", lambda folder: iter(backwards(iterdir)(folder))),
    ):
        yield


def look_between_lines(answer, dag):
    """A reader can come at any moment, so the current `Source` also looks before each line that a task runs.

    That includes the lines of `shutil`, which copies and deletes in several steps.
    """

    def trace(frame, _event, _argument):
        if frame.f_code.co_filename not in (FILE, shutil.__file__):
            return None
        source = answer["download"]
        source.seen.append(source.look())
        return trace

    def watched(work):
        @wraps(work)
        def traced(*arguments, **options):
            before = sys.gettrace()
            sys.settrace(trace)
            try:
                with marker_listed_last():
                    return work(*arguments, **options)
            finally:
                sys.settrace(before)

        return traced

    for task in dag.tasks:
        if hasattr(task, "python_callable"):
            task.python_callable = watched(task.python_callable)


def export(answer: Answer, cases: Cases):
    dag, day = answer.dag("export_sales", "export"), "2025-01-06"
    target, published = Path(f"sales-{day}.csv"), None
    look_between_lines(answer, dag)

    def attempt(number, fails):
        rows = [f"{number}0{sale},{40 * sale}" for sale in (1, 2)]
        answer.names["download"] = source = Source(rows, lambda: rows_in(target), fails)
        return source, run_dag(dag, noon(day))

    tries = ["failed", "success", "success", "failed", "success"]
    for number, state in enumerate(tries, 1):
        before, source = published, None
        with cases("after", size=number, tries=tries[:number]) as case:
            source, result = attempt(number, state == "failed")
            if state == "success":
                result.returned("export")
                published = source.rows
            case.expect(published, rows_in(target))
        if source and state == "failed":
            with cases("state", size=number) as case:
                case.expect("failed", result.states["export"])
        elif source:
            with cases("during", size=number, number=number) as case:
                for rows in source.seen:
                    case.expect(before, rows, ok=rows in (before, published))
    with cases("reader", size=len(tries)) as case, target.open() as reader:
        attempt(len(tries) + 1, fails=False)
        case.expect(published, reader.read().split())


def marker(answer: Answer, cases: Cases):
    dag, day = answer.dag("export_shops", "export"), "2025-01-06"
    folder, published = Path("sales", day), None
    look_between_lines(answer, dag)

    def look():
        """What a reader gets: nothing without the marker, and every file with it."""
        if not (folder / "_SUCCESS").exists():
            return None
        return {path.name: rows_in(path) for path in sorted(folder.glob("*.csv"))}

    everywhere = ["cairo", "riyadh", "seoul"]
    tries = [(everywhere, False), (everywhere, False), (["seoul"], False), (everywhere, True), (["riyadh"], False)]
    for number, (shops, fails) in enumerate(tries, 1):
        source = Source([f"{number}01,120", f"{number}02,80"], look, fails)
        answer.names.update(download=source, open_shops=lambda day, shops=shops: list(shops))
        before = published
        with cases("state" if fails else "after", size=number, number=number, shops=shops) as case:
            result = run_dag(dag, noon(day))
            if fails:
                case.expect("failed", result.states["export"])
                source.seen.append(look())
            else:
                result.returned("export")
                published = {f"{shop}.csv": source.rows for shop in shops}
                case.expect(published, look())
        with cases("during", size=number, number=number) as case:
            case.expect(False, any(files not in (None, before, published) for files in source.seen))


def total(answer: Answer, cases: Cases):
    dag = answer.dag("monthly_total", "update_total")
    stories = [
        [("2025-01-06", 120), ("2025-01-06", 120)],
        [("2025-01-07", 80), ("2025-01-06", 120), ("2025-01-06", 95)],
        [("2024-01-31", 45), ("2025-01-31", 60), ("2025-02-01", 30), ("2025-02-01", 0)],
    ]
    for loads in stories:
        with closing(sqlite3.connect(":memory:")) as warehouse:
            warehouse.executescript("CREATE TABLE sales (day, amount); CREATE TABLE totals (month PRIMARY KEY, amount)")
            answer.names["warehouse"] = warehouse
            for count, (day, amount) in enumerate(loads, 1):
                sales = dict(loads[:count])
                with cases("runs", size=count, loads=[f"{day}: {amount}" for day, amount in loads[:count]]) as case:
                    with warehouse:
                        warehouse.execute("DELETE FROM sales WHERE day = ?", [day])
                        parts = [(day, 10), (day, amount - 10)] if amount else []
                        warehouse.executemany("INSERT INTO sales VALUES (?, ?)", parts)
                    run_dag(dag, noon(day)).returned("update_total")
                    warehouse.rollback()  # What the task did not commit is lost.
                    wanted = {one[:7]: sum(sales[other] for other in sales if other[:7] == one[:7]) for one in sales}
                    case.expect(wanted, dict(warehouse.execute("SELECT month, amount FROM totals ORDER BY month")))


def day(answer: Answer, cases: Cases):
    dag = answer.dag("load_day", "choose_day")
    moments = ["2025-01-06 02:00", "2025-03-01 00:10", "2025-03-01 23:50", "2026-01-01 09:00"]
    dates = [pendulum.parse(moment, tz="Asia/Seoul") for moment in moments]
    for date in dates:
        with cases("dated", date=date) as case:
            result = run_dag(dag, date, now=date.add(weeks=1))
            case.expect(date.subtract(days=1).to_date_string(), result.returned("choose_day"))
    now = dates[-1].add(days=3)
    for date, given in (None, "2025-02-14"), (dates[0], "2024-12-24"):
        with cases("given", date=date, day=given) as case:
            case.expect(given, run_dag(dag, date, conf={"day": given}, now=now).returned("choose_day"))
    with cases("neither") as case:
        task = run_dag(dag, now=now).tasks["choose_day"]
        case.expect({"state": "failed", "try_number": 1}, {"state": task.state, "try_number": task.tries})
    with cases("retries") as case:
        case.expect(True, dag.get_task("choose_day").retries > 0)
