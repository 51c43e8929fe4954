"""Time every command and its Python call on folders of structures, with peak memory.

python -m tests.benchmarks.sweep [FOLDER…] [--cold] [--only NAME…]

With no folder it uses the bundled sample. A command's time includes starting Python; a Python
call's is that of the call alone, in a process that has imported dihedb. --cold compiles every
kernel anew, for the commands only.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from dihedb.locations import SAMPLE
from tests.benchmarks.measuring import dihedb_command, measure

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
QUERY = "select aa, median(phi) from backbone group by aa"
ANGLES = "select phi, psi from backbone"
ONE, OTHER = (str(SAMPLE / f"{name}.pdb.gz") for name in ("1hel", "1dpx"))
TIMED = """
import dihedb, pathlib, time
db, start = dihedb.open(), time.perf_counter()
{}
pathlib.Path("seconds").write_text(str(time.perf_counter() - start))
"""


def steps(folder):
    """Each builds on those before it."""
    return {
        "ingest": (["ingest", folder], f"db.ingest({folder!r})"),
        "ingest, unchanged": (["ingest", folder], f"db.ingest({folder!r})"),
        "sql": (["sql", QUERY], f"db.sql({QUERY!r})"),
        "report floor_strata": (["report", "floor_strata"], "db.report('floor_strata')"),
        "ramachandran": (
            ["ramachandran", ANGLES, "-o", "r.png"],
            f"db.ramachandran({ANGLES!r}, 'r.png')",
        ),
        "check": (["check", ONE], f"db.check({ONE!r})"),
        "dataset": (["dataset", "default"], "db.dataset('default')"),
        "train": (["train"], "db.train()"),
        "report": (["report"], "db.report()"),
        "report --html": (["report", "--html", "r.html"], "db.html('r.html')"),
        "export": (["export", "default", "-o", "d.fasta"], "db.export('default', 'd.fasta')"),
        "predict the dataset": (
            ["predict", "d.fasta", "-o", "p.parquet"],
            "dihedb.predict('d.fasta').write_parquet('p.parquet')",
        ),
        "score": (
            ["score", "p.parquet", "--dataset", "default"],
            "db.score('p.parquet', dataset='default')",
        ),
        "predict one": (["predict", UBIQUITIN], f"dihedb.predict({UBIQUITIN!r})"),
        "compare": (["compare", ONE, OTHER], f"dihedb.compare({ONE!r}, {OTHER!r})"),
    }


def sweep(folder, options, scratch):
    command_folder, python_folder = (tempfile.mkdtemp(dir=scratch) for _ in range(2))
    cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=scratch)} if options.cold else {}
    print(f"\n{folder}\n\n| | Command, s | Peak MB | Python, s |\n|---|--:|--:|--:|")
    for name, (arguments, call) in steps(str(Path(folder).resolve())).items():
        if options.only and name not in options.only:
            continue
        run = measure(dihedb_command(*arguments), cwd=command_folder, env=os.environ | cache)
        seconds = ""
        if not (options.cold or options.commands_only):
            measure([sys.executable, "-c", TIMED.format(call)], cwd=python_folder)
            seconds = f"{float(Path(python_folder, 'seconds').read_text()):.2f}"
        print(f"| {name} | {run.wall:.2f} | {run.peak_mb:.0f} | {seconds} |", flush=True)
    size = Path(command_folder, "dihedb.duckdb").stat().st_size
    print(f"\nThe database takes {size / 1e6:,.0f} MB.")
    return Path(command_folder, "dihedb.duckdb")


def start_up(database):
    commands = {
        "`import duckdb, typer`": [sys.executable, "-c", "import duckdb, typer"],
        "`dihedb --help`": dihedb_command("--help"),
        "a small `dihedb sql`": dihedb_command(
            "sql", "select count(*) from entries", "--db", database
        ),
    }
    rounds = [[measure(command).wall for command in commands.values()] for _ in range(9)]
    medians = [sorted(times)[4] for times in zip(*rounds, strict=True)]
    print("\n| Start | Seconds | Ratio |\n|---|--:|--:|")
    for name, seconds in zip(commands, medians, strict=True):
        print(f"| {name} | {seconds:.3f} | {seconds / medians[0]:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=[SAMPLE])
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--commands-only", action="store_true")
    parser.add_argument("--only", nargs="+", help="these rows alone; ingest must be among them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        databases = [sweep(folder, options, scratch) for folder in options.folders]
        start_up(databases[0])
