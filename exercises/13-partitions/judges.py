from functools import partial
from itertools import chain, product, repeat

import pendulum

from dagschool import Schedule, run_dag, send_events, show_events, show_run
from dagschool.exercises import Answer, Cases


def condition(answer: Answer, cases: Cases):
    dag = answer.dag("convert_sales")
    for length in (1, 2, 3):
        for events in product(["sales", "bank_rates", "market_rates"], repeat=length):
            wanted, unused = 0, set()
            for event in events:
                unused.add(event)
                if "sales" in unused and len(unused) > 1:
                    wanted, unused = wanted + 1, set()
            with cases("events", size=length, events=", ".join(events)) as case:
                case.picture = partial(show_events, dag, events)
                case.expect(wanted, len(send_events(dag, events).runs))


def month(answer: Answer, cases: Cases):
    dag = answer.dag("close_accounts", "close")
    dues = [pendulum.datetime(2025, 1, 1, 6, tz="Asia/Seoul").add(months=months) for months in range(13)]
    runs = Schedule.from_dag(dag).due_from(dues[0].start_of("day"))
    for number, (due, run) in enumerate(zip(dues, chain(runs, repeat(None)), strict=False)):
        with cases("due", number=number + 1) as case:
            case.expect(due.to_datetime_string(), run and run.run_after.in_timezone("Asia/Seoul").to_datetime_string())
        if case.wrong:
            return
        wanted = due.subtract(months=1).format("YYYY-MM")
        with cases("key", day=due.to_date_string()) as case:
            case.expect(wanted, run.partition_key)
        if number in (0, 2, 12):
            with cases("file", day=due.to_date_string()) as case:
                result = run_dag(dag, run, now=due.add(days=40))
                case.picture = partial(show_run, result)
                case.expect(f"accounts/{wanted}.csv", result.returned("close"))


def rollup(answer: Answer, cases: Cases):
    dag = answer.dag("monthly_report")

    def sales(month, but=None):
        days = range(1, pendulum.parse(month).days_in_month + 1)
        return [("sales", f"{month}-{day:02}") for day in days if day != but]

    def expect(kind, wanted, events, **values):
        with cases(kind, **values) as case:
            case.picture = partial(show_events, dag, events)
            case.expect(repr(wanted), repr(send_events(dag, events).keys))

    for month, other, day in ("2025-02", "2025-01", 14), ("2024-12", "2025-12", 31):
        accounts = ("accounts", month)
        expect("complete", [month], [accounts, *sales(month)], month=month)
        expect("day_missing", [], [*sales(month, but=day), accounts], month=month, day=f"{month}-{day}")
        expect("other_month", [], [*sales(month), ("accounts", other)], month=month, other=other)


def child(answer: Answer, cases: Cases):
    parent, mail = answer.dag("cairo_load", "start_mail"), answer.dag("mail_shops", "send")
    for kind, late in ("on_time", 0), ("late", 3):
        for day in "2025-01-07", "2025-07-01":
            midnight = pendulum.parse(day, tz="Africa/Cairo")
            with cases(kind, day=day) as case:
                run = next(iter(Schedule.from_dag(parent).due_from(midnight)))
                now = run.run_after.add(days=late, minutes=5)
                result = run_dag(parent, run, now=now)
                case.picture = partial(show_run, result)
                result.returned("start_mail")
                sent = [
                    run_dag(mail, started.logical_date, conf=started.conf, now=now, run_id=started.run_id).returned(
                        "send"
                    )
                    for started in result.triggered
                    if started.dag_id == "mail_shops"
                ]
                case.picture = None
                case.expect([f"sales/{midnight.subtract(days=1).to_date_string()}.csv"], sent)
