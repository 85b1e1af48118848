import ast
import math
import random
from configparser import ConfigParser
from datetime import UTC, datetime, timedelta
from functools import cache, partial

from airflow.configuration import AirflowConfigParser

import dagschool
from dagschool import DagFile, DagProcessor, Schedule, run_dag
from dagschool.exercises import Answer, Cases
from dagschool.running.clock import travel
from dagschool.views.dag_run import dag_run
from dagschool.views.sheet import Sheet

SHOPS = ["seoul", "busan", "riyadh", "jeddah"]
ITEMS = ["tea", "dates", "rice", "coffee", "honey", "salt"]
CURRENCIES = ["SAR", "KRW", "EGP", "AED", "USD", "EUR"]
OPTIONS = ["parsing_processes", "min_file_process_interval", "refresh_interval"]
WEEK = datetime(2035, 3, 1, tzinfo=UTC), datetime(2035, 3, 8, tzinfo=UTC)


def price_lists():
    rng = random.Random(7)
    yield from [("SAR", {"tea": 5}), ("KRW", {"rice": 900, "tea": 300}), ("EGP", {})]
    for _ in range(9):
        yield rng.choice(CURRENCIES), {item: rng.randrange(1, 999) for item in rng.sample(ITEMS, rng.randint(1, 5))}


def top_level(answer: Answer, cases: Cases):
    dag = answer.dag("price_list", "publish")
    with cases("variables") as case:
        case.expect(0, len(answer.variables_read))
    with cases("calls") as case:
        case.expect(0, len(answer["calls"]))
    for currency, prices in price_lists():
        with cases("run", size=len(prices), currency=currency, prices=str(prices)) as case:
            answer.replace("ask_catalogue", lambda prices=prices: dict(prices))
            result = run_dag(dag, variables={"currency": currency})
            case.picture = partial(dag_run, result)
            case.expect([f"{item}: {price} {currency}" for item, price in prices.items()], result.returned("publish"))


def with_sets_by_name(code):
    """Write `{a, b}` as `set({a, b})`, so that another `set` can stand in. Each line keeps its number."""
    lines, marks = code.encode().splitlines(), []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Set | ast.SetComp):
            marks += [(node.lineno, node.col_offset, b"(set("), (node.end_lineno, node.end_col_offset, b"))")]
    for line, column, text in sorted(marks, reverse=True):
        lines[line - 1] = lines[line - 1][:column] + text + lines[line - 1][column:]
    return b"\n".join(lines).decode()


def hashing_of(number):
    """Each process hashes strings in its own way, and so has its own order in a set of them."""

    def own_hash(value):
        return hash(value) if isinstance(value, int) else random.Random(f"{value}{number}").getrandbits(61)

    class Set(set):
        def __iter__(self):
            return iter(sorted(set.__iter__(self), key=own_hash))

    return {"hash": own_hash, "set": Set}


def parse_in_new_process(answer, number, moment):
    """Each process has its own clock, random numbers and hashes."""
    code, state = with_sets_by_name(answer.code), random.getstate()
    random.seed(number)
    try:
        with travel(moment, tick=False):
            return Answer(code, {**answer.names, **hashing_of(number)})
    finally:
        random.setstate(state)


def times_due(dag):
    return [run.run_after.astimezone(UTC).strftime("%H:%M") for run in Schedule.from_dag(dag).between(*WEEK)]


def once_if_daily(times):
    """A week's times, with a daily time named once and not seven times."""
    return times[0] if len(times) == 7 and len(set(times)) == 1 else times


def parses_picture(moments, dags):
    """A row for each parse: what the clock showed, and what the file gave the Dag."""
    header = ["now()", "schedule", "start_date"]
    rows = [
        [f"{moment:%Y-%m-%d %H:%M}", str(dag.schedule)[:30], str(dag.start_date)[:19]]
        for moment, dag in zip(moments, dags, strict=True)
    ]
    sheet = Sheet(len(rows))
    for y, texts in [(16, header), *((sheet.y(row), texts) for row, texts in enumerate(rows))]:
        for x, text in zip([140, 410, 680], texts, strict=True):
            sheet.code(text, sheet.across(x), y, "middle")
    return sheet.view("\n".join(" | ".join(texts) for texts in [header, *rows]))


def stable(answer: Answer, cases: Cases):
    rng = random.Random(7)
    minutes = sorted(rng.sample(range(4 * 365 * 24 * 60), 8))
    moments = [datetime(2027, 1, 1, tzinfo=UTC) + timedelta(minutes=minute) for minute in minutes]
    parses = [parse_in_new_process(answer, number, moment) for number, moment in enumerate(moments)]
    starts = set()
    for shop in SHOPS:
        dags = [parse.dag(f"sales_{shop}", "load") for parse in parses]
        picture = partial(parses_picture, moments, dags)
        times = [times_due(dag) for dag in dags]
        starts.add(tuple(times[0]))
        given = {"schedule": [once_if_daily(week) for week in times], "start_date": [dag.start_date for dag in dags]}
        for argument, values in given.items():
            for value in values[1:]:
                with cases("same", dag=dags[0].dag_id, argument=argument) as case:
                    case.picture = picture
                    case.expect(values[0], value)
        with cases("hour", dag=dags[0].dag_id) as case:
            case.picture = picture
            case.expect(["02"] * 7, [time[:2] for time in times[0]])
    with cases("spread") as case:
        case.expect(True, len(starts) > 1)


def folders():
    """Counts of files and the seconds of one import. Some need exactly a minute, or just over."""
    rng = random.Random(7)
    yield from [(200, 1.4), (30, 2), (31, 2), (120, 2), (10, 5)]
    for _ in range(25):
        yield rng.randrange(10, 400), rng.randint(2, 20) / 4


def processor_from(parser, text):
    """A Dag processor with the options as Airflow reads them. The parser is reused, because making one is slow."""
    for section in ConfigParser.sections(parser):
        parser.remove_section(section)
    parser.read_string(text)
    return DagProcessor(**{name: parser.getint("dag_processor", name) for name in OPTIONS})


def config(answer: Answer, cases: Cases):
    airflow_cfg = answer["airflow_cfg"]
    configured = cache(partial(processor_from, AirflowConfigParser()))
    for files, seconds in folders():
        folder = [DagFile("shop.py", cpu=0.1, waiting=seconds - 0.1)] * files
        for kind, most in {"reparse": 60, "listing": 60, "memory": math.ceil(files * seconds / 60)}.items():
            with cases(kind, size=files, files=files, seconds=seconds) as case:
                text = airflow_cfg(files, seconds)
                processor = configured(text)
                case.picture = lambda text=text: dagschool.config_report(text)  # Its import takes a tenth of a second.
                got = {
                    "reparse": round(processor.reparse_every(folder), 2),
                    "listing": processor.refresh_interval,
                    "memory": processor.parsing_processes,
                }[kind]
                case.expect(f"≤ {most}", got, ok=got <= most)
