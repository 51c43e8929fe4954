"""The library as a notebook meets it."""

import subprocess
import sys

import dihedb

# All that DuckDB goes by in deciding that it runs under Jupyter.
JUPYTER_WITHOUT_WIDGETS = """
import sys, types
shell = types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules.update(IPython=types.ModuleType("IPython"), ipywidgets=None)
sys.modules["IPython"].get_ipython = lambda: shell
import duckdb, dihedb
try:
    duckdb.connect().execute("set enable_progress_bar = false")
except duckdb.InvalidInputException:
    with dihedb.open(sys.argv[1]).read() as con:
        print(con.value("select count(*) from entries"))
"""


def test_a_database_opens_under_jupyter_without_ipywidgets(sample_file):
    command = [sys.executable, "-c", JUPYTER_WITHOUT_WIDGETS, sample_file]
    assert subprocess.check_output(command, text=True) == "23\n"


def test_an_ingest_counts_aloud_and_its_result_reads_as_text(empty_db, sample, capsys):
    summary = empty_db.ingest(sample / "1hel.pdb.gz", on_progress=dihedb.show_progress)
    assert "\rReading files: 1 of 1" in capsys.readouterr().err
    assert repr(summary) == "Entries: 1 added, 0 replaced, 0 unchanged."
