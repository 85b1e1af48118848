from functools import partial
from itertools import combinations, product

from dagschool import Flow, decide, run_dag, show, show_run
from dagschool.exercises import Answer, Cases
from dagschool.exercises.order import waits_for


def subsets(items):
    return [list(chosen) for size in range(len(items) + 1) for chosen in combinations(items, size)]


def expect_state(case, flow, task, wanted, **day):
    """The task must have this state however the run ends."""
    case.picture = partial(show, flow, [task], **day)
    for outcome in flow.outcomes(**day):
        case.expect(wanted, outcome.states[task])


def rule(answer: Answer, cases: Cases):
    function = answer["none_failed_min_one_success"]
    for count in (1, 2, 3):
        for parents in product(["success", "skipped", "failed", "upstream_failed", "running"], repeat=count):
            with cases("parents", parents=repr(list(parents))) as case:
                case.expect(decide("none_failed_min_one_success", parents).action, function(list(parents)))


def join(answer: Answer, cases: Cases):
    orders = ["order_local", "order_abroad"]
    dag = answer.dag("restock", "choose_suppliers", *orders, "update_stock", "print_labels")
    flow = Flow.from_dag(dag)
    for chosen in sorted(subsets(orders), key=lambda chosen: not chosen):
        with cases("orders", chosen=repr(chosen)) as case:
            result = run_dag(dag, conf={"suppliers": chosen})
            case.picture = partial(show_run, result)
            result.returned("choose_suppliers")
            choose = {"choose_suppliers": result.tasks["choose_suppliers"].followed or []}
            case.expect(chosen, [order for order in orders if result.states[order] == "success"])
        if case.wrong:
            continue
        for failing in subsets(chosen):
            for task in ("update_stock", "print_labels"):
                kind = "failure" if failing else "choice"
                with cases(kind, size=len(failing), chosen=repr(chosen), failing=failing, task=task) as case:
                    wanted = "upstream_failed" if failing else "success"
                    expect_state(case, flow, task, wanted, choose=choose, fail=failing)
    for task in ("update_stock", "print_labels"):
        with cases("branch_fails", size=1, task=task) as case:
            expect_state(case, flow, task, "upstream_failed", fail=["choose_suppliers"])


def mirrors(answer: Answer, cases: Cases):
    downloads = ["download_a", "download_b", "download_c"]
    flow = Flow.from_dag(answer.dag("exchange_rates", *downloads, "convert_prices"))
    for failing in subsets(downloads):
        with cases("failure" if failing else "all_well", failing=failing) as case:
            wanted = "upstream_failed" if failing == downloads else "success"
            expect_state(case, flow, "convert_prices", wanted, fail=failing)
    for slow in downloads:
        with cases("slow", slow=slow) as case:
            case.expect(True, waits_for(flow, "convert_prices", slow))


def total(answer: Answer, cases: Cases):
    flow = Flow.from_dag(answer.dag("daily_refunds", "list_shops", "load_shop", "write_total"))
    with cases("no_shops", size=2) as case:
        expect_state(case, flow, "write_total", "success", expand={"load_shop": 0})
    for count in (1, 2, 3):
        for states in product(["success", "skipped", "failed"], repeat=count):
            skip, fail = ([f"load_shop[{n}]" for n in range(count) if states[n] == s] for s in ("skipped", "failed"))
            with cases("shops", size=count, states=states) as case:
                wanted = "upstream_failed" if fail else "success"
                expect_state(case, flow, "write_total", wanted, expand={"load_shop": count}, skip=skip, fail=fail)
