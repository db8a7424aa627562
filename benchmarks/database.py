"""Times an action check on a large PostgreSQL table, and restarts the database under two replicas.

    python -m benchmarks.database [--rows N] [--calls N] [--seconds S] [--cluster FOLDER]

It needs the `postgres` extra and PostgreSQL's server programs. It starts a cluster of its own, on a Unix socket. With
`--cluster`, that cluster and its rows are kept for the next run. Times are wall-clock, for the whole of `check`.
"""

import argparse
import logging
import multiprocessing
import random
import statistics
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.postgres import Cluster
from whyso import Reasoner, WhysoError
from whyso.kb.repairs import Repairs
from whyso.kb.sql.indexes import missing_indexes
from whyso.tools import ActionGuard

POLICY = """
permit call cancel_order if orders[args.order].customer = context.user
forbid call cancel_order if orders[args.order].status != pending
    because "Only a pending order can be cancelled."
forbid call cancel_order if h in holds & h.order_id = args.order
    because "The order is on hold."
permit call refund if orders[args.order].customer = context.user
forbid call refund if sum(o.amount : o in orders & o.customer = context.user) > 100000
"""
ORDERS_PER_CUSTOMER = 10


def fill(cluster, rows):
    """Make a database of this many orders, unless it is there already."""
    name = f"orders{rows}"
    with cluster.connect() as connection:
        if connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            return name
        connection.execute("DROP DATABASE IF EXISTS filling")
        connection.execute("CREATE DATABASE filling")
    with cluster.connect("filling") as connection:
        connection.execute(f"""
            CREATE TABLE orders AS SELECT 'ORD-' || n AS id, 'C' || n / {ORDERS_PER_CUSTOMER} AS customer,
                CASE n % 2 WHEN 0 THEN 'pending' ELSE 'shipped' END AS status,
                (n % 9999 / 100.0)::numeric(8, 2) AS amount
                FROM generate_series(0, {rows - 1}) n;
            CREATE TABLE holds AS SELECT n AS id, 'ORD-' || n AS order_id FROM generate_series(0, {rows - 1}, 10) n;
            ALTER TABLE orders ADD PRIMARY KEY (id), ALTER customer SET NOT NULL;
            ALTER TABLE holds ADD PRIMARY KEY (id), ALTER order_id SET NOT NULL""")
        connection.execute("VACUUM ANALYZE")
    with cluster.connect() as connection:
        connection.execute(f"ALTER DATABASE filling RENAME TO {name}")
    return name


def add_indexes(cluster, name):
    """Create the indexes that `whyso check` names. A kept cluster may lack some, if their form has changed."""
    with cluster.connect(name) as connection, tempfile.TemporaryDirectory() as folder:
        connection.execute("SET maintenance_work_mem = '1GB'")
        kb = Reasoner(paths_for(folder, cluster.url(name))).kb
        for index in list(missing_indexes(kb)):
            connection.execute(index.create.replace(" CONCURRENTLY", ""))
        kb.sources[-1].close()
        connection.execute("ANALYZE")


def paths_for(folder, url):
    """A replica's own copy of the policy, and the database."""
    Path(folder).mkdir(exist_ok=True)
    (Path(folder) / "policy.kb").write_text(POLICY, encoding="utf-8")
    return [str(folder), url]


def check(guard, tool, order):
    return guard.check(tool, {"order": f"ORD-{order}"}, {"user": f"C{order // ORDERS_PER_CUSTOMER}"})


def is_cancellable(order, rows):
    return order < rows and order % 2 == 0 and order % 10 != 0


def time_checks(paths, rows, calls):
    guard, rng = ActionGuard(paths), random.Random(0)
    cases = {
        "allowed: the search for a hold finds nothing": ("cancel_order", 2, True),
        "blocked: the order has shipped": ("cancel_order", 1, False),
        "blocked: the order is on hold": ("cancel_order", 0, False),
        "blocked: no order has the key": ("cancel_order", rows + 2, False),
        "allowed: a total of the customer's orders": ("refund", 2, True),
    }
    print(f"| Check on {rows:,} rows | Median | 99th percentile |\n| --- | --- | --- |")
    for name, (tool, offset, expected) in cases.items():
        times = []
        for _ in range(20 + calls):
            order, started = rng.randrange(0, rows, 10) + offset, time.perf_counter()
            decision = check(guard, tool, order)
            times.append(1000 * (time.perf_counter() - started))
            assert (decision.allowed, decision.error) == (expected, None), (name, order, decision)
        median, tail = statistics.median(times[20:]), statistics.quantiles(times[20:], n=100)[-1]
        print(f"| {name} | {median:.2f} ms | {tail:.2f} ms |")
    started = time.perf_counter()
    answer = guard.reasoner.ask("?n = sum(o.amount : o in orders & o.amount > 50)", mode="strict", timeout=600)
    print(f"\nA total of half the table: {answer.verdict}, in {time.perf_counter() - started:.2f} s.")


def serve(number, paths, rows, answered, stop, results):
    """One replica. It checks calls and stores repairs until it is told to stop."""
    logging.getLogger("whyso").setLevel(logging.ERROR)
    guard, rng, tally, stored = ActionGuard(paths, timeout=10), random.Random(number), Counter(), []
    while not stop.is_set():
        order = rng.randrange(rows + rows // 10)
        if (decision := check(guard, "cancel_order", order)).error:
            tally["wrong" if decision.allowed else "unchecked"] += 1
            time.sleep(0.01)
            continue
        tally["right" if decision.allowed == is_cancellable(order, rows) else "wrong"] += 1
        if tally["right"] % 25 == 0:
            try:
                stored.append(guard.reasoner.repairs.accept(f"kind{number}x{tally.total()}(x) -> known(x)").rule)
            except WhysoError:
                tally["repairs refused"] += 1
        answered[number] += 1
    results.put((tally, stored))


def restart_under_load(cluster, url, rows, folder, checks, seconds=0.0):
    """Crash the database once each replica has made this many checks, and go on until each has made as many again."""
    replicas = [paths_for(Path(folder) / f"replica{number}", url) for number in range(2)]
    Repairs(*replicas[0]).move_to_database()
    spawn = multiprocessing.get_context("spawn")
    answered, stop, results = spawn.Array("i", len(replicas)), spawn.Event(), spawn.Queue()
    shared = rows, answered, stop, results
    workers = [spawn.Process(target=serve, args=(*each, *shared), daemon=True) for each in enumerate(replicas)]

    def keep_loaded():
        before, started = list(answered), time.monotonic()
        while time.monotonic() < started + seconds or any(
            a < b + checks for a, b in zip(answered, before, strict=True)
        ):
            assert all(each.is_alive() for each in workers) and time.monotonic() < started + seconds + 120
            time.sleep(0.02)

    for worker in workers:
        worker.start()
    try:
        keep_loaded()
        cluster.stop("immediate")
        cluster.start()
        keep_loaded()
    finally:
        stop.set()
    tallies, stored = zip(*(results.get(timeout=60) for _ in workers), strict=True)
    for worker in workers:
        worker.join()
    tally, acknowledged = sum(tallies, Counter()), {rule for rules in stored for rule in rules}
    tally["repairs stored"] = len(acknowledged)
    for paths in replicas:
        tally["repairs lost"] += len(acknowledged - {each.text for each in Reasoner(paths).kb.statements})
    Repairs(*replicas[0]).move_to_file()
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--calls", type=int, default=500, help="of each kind")
    parser.add_argument("--seconds", type=float, default=10, help="of load before the restart, and again after it")
    parser.add_argument("--cluster", help="a folder with a short path, in which to keep the cluster")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        cluster = Cluster(arguments.cluster or stack.enter_context(tempfile.TemporaryDirectory()))
        cluster.start()
        stack.callback(cluster.stop)
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        add_indexes(cluster, name := fill(cluster, arguments.rows))
        url = cluster.url(name)
        time_checks(paths_for(Path(folder) / "timed", url), arguments.rows, arguments.calls)
        tally = restart_under_load(cluster, url, arguments.rows, folder, 100, arguments.seconds)
    print("\nTwo replicas, with the database crashed and restarted midway:")
    for outcome in ("right", "wrong", "unchecked", "repairs stored", "repairs refused", "repairs lost"):
        print(f"  {outcome}: {tally[outcome]:,}")


if __name__ == "__main__":
    main()
