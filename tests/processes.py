"""Running the real command, and comparing what it leaves behind."""

import subprocess
import sys
import time

from polars.testing import assert_frame_equal

import dihedb

DIHEDB = [sys.executable, "-m", "dihedb"]
CLOCKS = {"seconds", "created", "created_at", "finished_at"}


def start(*arguments, **options):
    command = [*DIHEDB, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def finish(*arguments, **options):
    process = start(*arguments, **options)
    _, errors = process.communicate(timeout=900)
    return process.returncode, errors


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def assert_same_tables(one, other):
    with dihedb.open(one).read() as ours, dihedb.open(other).read() as theirs:
        tables = ours.frame("select table_name from duckdb_tables() order by all")["table_name"]
        assert len(tables) > 10
        for table in tables:
            names = ours.frame(f"from {table} limit 0").columns
            columns = ", ".join(f'"{name}"' for name in names if name not in CLOCKS)
            query = f"select {columns} from {table} order by all"
            assert_frame_equal(ours.frame(query), theirs.frame(query), check_exact=True)


def assert_nothing_is_half_done(path):
    broken = dihedb.open(path).sql("""
        select entry_id from entries
        full join (select entry_id, sum(length) as due from chains group by all) using (entry_id)
        full join (select entry_id, count(*) as held from residues group by all) using (entry_id)
        where path is null or due is null or due is distinct from held
        union all
        select run_id::varchar from runs
        full join (select distinct run_id, 1 as scored from predictions) using (run_id)
        where arm is null or (scored is null and torsion in ('phi', 'psi', 'both'))
    """)
    assert broken.is_empty(), broken
