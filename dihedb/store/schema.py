"""Bringing a file up to date: migrations, then macros, views and comments.

The format version is the number of the last migration. Macros and views hold no data, so they are
simply installed again whenever their text differs from what the file was given.
"""

import functools
import importlib
import re
import zlib
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

import duckdb

from dihedb.errors import DihedbError
from dihedb.store.connection import Connection, literal, quote
from dihedb.version import VERSION

SQL = Path(importlib.import_module("dihedb.sql").__path__[0])

_STATEMENT = re.compile(r"^((?:--.*\n)*)create (?:or replace )?(table|view|macro) (\w+)", re.M)
_COLUMN_LINE = re.compile(r"^--   (\w+): ", re.M)


@dataclass(frozen=True)
class Script:
    """One file of sql/."""

    kind: str  # migration, macro or view
    name: str
    text: str


@functools.cache
def scripts(kind: str) -> tuple[Script, ...]:
    paths = sorted((SQL / f"{kind}s").glob("*.sql"))
    return tuple(Script(kind, path.stem, path.read_text("utf-8")) for path in paths)


def format_version() -> int:
    return _number(scripts("migration")[-1])


def state(con: Connection, path: Path) -> tuple[int, bool]:
    """The file's format version, 0 if it has none, and whether it needs no upgrade."""
    try:
        [(version, checksum)] = con.rows("select format_version, checksum from dihedb_format")
    except duckdb.CatalogException:
        return 0, False
    if version > format_version():
        raise DihedbError(
            f"{path} has format version {version}, written by a newer dihedb; this one "
            f"({VERSION}) reads up to {format_version()}. Upgrade dihedb."
        )
    return version, (version, checksum) == (format_version(), _checksum())


def upgrade(con: Connection, path: Path, version: int) -> None:
    """Run the migrations after `version` and install the definitions, in one transaction."""
    migrations, definitions = _migrations_after(version), _definitions()
    con.execute("begin")
    ours = set(con.value("select definitions from dihedb_format")) if version else set()
    _refuse_clashes(con, path, [*migrations, *definitions], ours)
    for script in [*migrations, *definitions]:
        con.execute(script.text)
    names = [f"{script.kind} {script.name}" for script in definitions]
    for retired in ours.difference(names):
        kind, name = retired.split()
        con.execute(f"drop {kind} if exists {quote(name)}")
    _comment(con, [*scripts("migration"), *definitions])
    con.execute("delete from dihedb_format")
    con.execute(
        f"insert into dihedb_format values ({format_version()}, {literal(VERSION)}, "
        f"{_checksum()}, [{', '.join(map(literal, names))}])"
    )
    con.execute("commit")


def overlay(con: Connection, version: int) -> None:
    """Give one connection what `upgrade` would add, for a file that cannot be changed."""
    for script in [*_migrations_after(version), *_definitions()]:
        con.execute(_STATEMENT.sub(r"create or replace temporary \2 \3", script.text))


def _migrations_after(version: int) -> list[Script]:
    return [script for script in scripts("migration") if _number(script) > version]


def _number(migration: Script) -> int:
    return int(migration.name.partition("_")[0])


@functools.cache
def _checksum() -> int:
    return zlib.crc32("".join(s.text for s in scripts("macro") + scripts("view")).encode())


def _definitions() -> list[Script]:
    """Macros and views, each after those that it uses."""
    by_name = {script.name: script for script in scripts("macro") + scripts("view")}
    uses = {
        name: sorted(by_name.keys() & _used_names(script) - {name})
        for name, script in by_name.items()
    }
    return [by_name[name] for name in TopologicalSorter(uses).static_order()]


def _used_names(script: Script) -> set[str]:
    """Names that are called or selected from, leaving out the script's own CTEs."""
    code = re.sub(r"--.*|'[^']*'", "", script.text)
    used = re.findall(r"\b(?:from|join)\s+(\w+)", code) + re.findall(r"(\w+)\(", code)
    return set(used) - set(re.findall(r"(\w+) as (?:materialized )?\(", code))


def _refuse_clashes(con: Connection, path: Path, due: list[Script], ours: set[str]) -> None:
    present = con.rows(
        "select 'relation', table_name from information_schema.tables where table_schema = 'main' "
        "union all select 'macro', function_name from duckdb_functions() where not internal"
    )
    wanted = {
        ("macro" if kind == "macro" else "relation", name)
        for script in due
        for _, kind, name in _STATEMENT.findall(script.text)
        if f"{kind} {name}" not in ours
    }
    if clashes := sorted(name for kind, name in present if (kind, name.lower()) in wanted):
        raise DihedbError(
            f"{path} holds your own {', '.join(clashes)}, and dihedb needs that name. "
            "Rename it in any DuckDB client, or choose another --db. Nothing was changed."
        )


def _comment(con: Connection, everything: list[Script]) -> None:
    """Turn header comments into COMMENTs. A column without one takes it from its source."""
    columns: dict[str, list[str]] = dict(
        con.rows("select table_name, list(column_name) from duckdb_columns() group by all")
    )
    known: dict[str, dict[str, str]] = {}
    first_meaning: dict[str, str] = {}
    statements = []
    for script in everything:
        for header, kind, name in _STATEMENT.findall(script.text):
            summary, *parts = (_prose(part) for part in _COLUMN_LINE.split(header))
            own = dict(zip(parts[::2], parts[1::2], strict=True))
            first_meaning = own | first_meaning
            inherited: dict[str, str] = {}
            for source in sorted(_used_names(script) & known.keys()):
                inherited |= known[source]
            meanings = first_meaning | inherited | own
            if kind == "macro":
                known[name] = inherited | own
                kind = "macro table" if re.search(r"\)\s+as\s+table\b", script.text) else kind
            else:
                known[name] = {c: meanings[c] for c in columns[name] if c in meanings}
                statements += [
                    f"comment on column {name}.{quote(column)} is {literal(meaning)}"
                    for column, meaning in known[name].items()
                ]
            statements.append(f"comment on {kind} {name} is {literal(summary)}")
    con.execute(";".join(statements))


def _prose(comment: str) -> str:
    return " ".join(re.sub(r"(?m)^--", "", comment).split())
