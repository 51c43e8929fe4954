"""A database of each released format version opens whole. released/make.py wrote the files."""

import lzma
import os
import shutil
from pathlib import Path

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import dihedb
from dihedb.geometry.circular import distance
from dihedb.store import schema

FILES = (Path(__file__).parent / "released").glob("*.duckdb.xz")
RELEASED = {int(path.name.partition(".")[0]): path for path in FILES}

# Each migration since the last release, and what it does about the rows of an existing database.
# A release empties this, and adds its own file.
UNRELEASED = {"006_unfinished_folds": "a new table, which starts empty"}

# Views whose rows differ from the last release's on purpose, and why.
CHANGED_VIEWS = {}

TABLES = "select table_name from duckdb_tables() where table_name <> 'dihedb_format' order by all"
VIEWS = "select view_name from duckdb_views() where not internal order by all"
DEFINITIONS = "select table_name, sql from duckdb_tables() where table_name <> 'as_released'"


@pytest.fixture(scope="module", params=sorted(RELEASED))
def version(request):
    return request.param


@pytest.fixture(scope="module")
def old_file(version, tmp_path_factory):
    path = tmp_path_factory.mktemp("released") / "old.duckdb"
    path.write_bytes(lzma.decompress(RELEASED[version].read_bytes()))
    return path


@pytest.fixture(scope="module")
def old(old_file):
    """The file as its release left it, in a plain client."""
    with duckdb.connect(old_file, read_only=True) as con:
        yield con


@pytest.fixture(scope="module")
def upgraded(old_file):
    return dihedb.open(shutil.copy(old_file, old_file.with_name("upgraded.duckdb")))


def names(con, query):
    return [name for (name,) in con.execute(query).fetchall()]


def in_order(rows):
    """Sorted, by floats last and coarsely, since sums differ in their last digits."""
    floats = pl.selectors.float()
    return rows.sort(~floats, floats.round(3))


def test_each_migration_is_released_or_says_what_becomes_of_existing_rows():
    later = [s.name for s in schema.scripts("migration") if int(s.name[:3]) > max(RELEASED)]
    assert later == sorted(UNRELEASED)


def test_released_migrations_still_make_the_released_tables(old, version):
    with duckdb.connect() as fresh:
        for script in schema.scripts("migration")[:version]:
            fresh.execute(script.text)
        made = fresh.execute(DEFINITIONS).fetchall()
    assert dict(made) == dict(old.execute(DEFINITIONS).fetchall())


def test_an_upgraded_file_has_the_tables_of_a_new_one(upgraded, empty_db):
    for query in (DEFINITIONS, VIEWS, "select format_version, checksum from dihedb_format"):
        assert sorted(upgraded.sql(query).rows()) == sorted(empty_db.sql(query).rows())


def test_every_row_is_kept(old, upgraded):
    with upgraded.read() as con:
        for table in names(old, TABLES):
            before = old.sql(f"from {table}").pl()
            assert before.height, f"{table} is empty in the released file, which tests nothing"
            after = con.frame(f"from {table}").select(before.columns)
            assert_frame_equal(after, before, check_exact=True)


def test_every_view_works_and_the_released_ones_give_the_same_rows(old, upgraded):
    with upgraded.read() as con:
        today = {view: con.frame(f"from {view}") for view in names(con.raw, VIEWS)}
    for view in names(old, VIEWS):
        if view not in CHANGED_VIEWS:
            before = in_order(old.sql(f"from {view}").pl())
            try:
                assert_frame_equal(in_order(today[view].select(before.columns)), before)
            except AssertionError as error:
                raise AssertionError(f"{view}: {error}") from error


def test_stored_runs_predict_what_they_did(upgraded):
    expected = upgraded.sql("from as_released").partition_by("arm", as_dict=True)
    assert len(expected) > 5
    for (arm,), then in expected.items():
        now = dihedb.predict("".join(then["aa"]), f"default/{arm}", db=upgraded, jobs=1)
        errors = distance(now["psi"][:-1], then["psi"][:-1])
        # Another processor's rounding can tip a near tie between two bins.
        assert (errors > 0.05).sum() <= 2, arm


@pytest.mark.parametrize("protected", ["file", "folder"])
def test_a_write_protected_file_is_read_with_todays_views_and_left_as_it_is(
    old_file, upgraded, tmp_path, monkeypatch, protected
):
    db = dihedb.open(shutil.copy(old_file, tmp_path))
    refused, access = db.path if protected == "file" else db.path.parent, os.access
    # Not chmod, which does not bind root.
    monkeypatch.setattr(os, "access", lambda path, mode: path != refused and access(path, mode))
    query = "from label_floors order by all"
    assert_frame_equal(db.sql(query), upgraded.sql(query))
    assert_frame_equal(db.report(), upgraded.report())
    assert db.path.read_bytes() == old_file.read_bytes()


def test_an_upgrade_that_fails_at_its_end_leaves_the_released_file_whole(
    old, old_file, tmp_path, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    db = dihedb.open(shutil.copy(old_file, tmp_path))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(schema, "_comment", interrupt)
        db.sql("from entries")
    with duckdb.connect(db.path, read_only=True) as con:
        for query in (TABLES, VIEWS, "from dihedb_format"):
            assert con.execute(query).fetchall() == old.execute(query).fetchall()
    assert db.sql("select format_version from dihedb_format").item() == schema.format_version()


@pytest.mark.filterwarnings("error:No artists with labels")
def test_its_page_has_no_empty_figure_though_a_deep_arm_predicts_the_class_too(upgraded, tmp_path):
    upgraded.html(tmp_path / "page.html")
    assert "select arm, helix_recall, sheet_recall" in (tmp_path / "page.html").read_text("utf-8")


def test_work_goes_on_in_an_upgraded_file(old_file, tmp_path, sample):
    db = dihedb.open(shutil.copy(old_file, tmp_path))
    assert db.ingest(sample / "3jqh.cif.gz").added == 1
    assert "constant" in db.report()["arm"]
    assert db.remove("1dpx").height == 1
    assert "1dpx" not in db.sql("from chain_pairs")["entry_a"]
