"""How long every view takes on a given database, slowest first.

python tests/benchmarks/bench_views.py study.duckdb

A view is timed until all its rows are computed, but only its first thousand if it has a row for
each residue, since the time would then be that of delivering millions of rows.
"""

import argparse
import time

import dihedb

PAGE = 1000


def best_time(con, query, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        rows = con.frame(query).height
        times.append(time.perf_counter() - start)
    return min(times), rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db")
    parser.add_argument("views", nargs="*", help="by default all")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    results = []
    with dihedb.open(arguments.db).read() as con:
        views = con.rows(
            "select view_name, bool_or(column_name in ('position', 'position_a')) "
            "from duckdb_views() as views join duckdb_columns() on view_name = table_name "
            "where not views.internal group by all order by all"
        )
        for name, per_residue in views:
            if name in (arguments.views or [name]):
                query = f'from "{name}"' + f" limit {PAGE}" * per_residue
                results.append((*best_time(con, query, arguments.repeats), name, per_residue))
        [(runs, predictions)] = con.rows(
            "select count(*), (select count(*) from predictions) from runs"
        )
    print(f"{runs:,} runs, {predictions:,} predictions; best of {arguments.repeats}\n")
    print("| View | Rows | Seconds |\n|---|---:|---:|")
    for seconds, rows, name, per_residue in sorted(results, reverse=True):
        print(f"| `{name}` | {'first ' * per_residue}{rows:,} | {seconds:.3f} |")


if __name__ == "__main__":
    main()
