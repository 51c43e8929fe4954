"""Write the manual's schema page from the database's comments: python -m tests.docs.schema_page"""

import tempfile
from pathlib import Path

import dihedb

PAGE = Path(__file__).parents[2] / "docs/schema.md"
INTRODUCTION = """\
# Schema

Generated from the database's own comments by `python -m tests.docs.schema_page`. A column is
explained where it first appears with its meaning; views that only pass it on name it.
"""
OBJECTS = """
    select 'Tables', table_name, comment from duckdb_tables()
    union all select 'Views', view_name, comment from duckdb_views() where not internal
    order by all
"""
COLUMNS = """
    select table_name, list((column_name, data_type, comment) order by column_index)
    from duckdb_columns() where not internal group by all
"""
MACROS = """
    select function_name, parameters, comment from duckdb_functions()
    where not internal order by all
"""


def render(database):
    with database.read() as con:
        objects, columns, macros = con.rows(OBJECTS), dict(con.rows(COLUMNS)), con.rows(MACROS)
    lines, explained = [INTRODUCTION], set()
    for kind, name, comment in objects:
        lines += [] if f"## {kind}\n" in lines else [f"## {kind}\n"]
        lines.append(f"### {name}\n\n{comment}\n")
        new = [row for row in columns[name] if (row[0], row[2]) not in explained]
        if passed_on := [f"`{row[0]}`" for row in columns[name] if row not in new]:
            lines.append(f"With {', '.join(passed_on)}.\n")
        if new:
            rows = (f"| `{c}` | {kind.lower()} | {cell(meaning)} |\n" for c, kind, meaning in new)
            lines.append("| Column | Type | Meaning |\n|---|---|---|\n" + "".join(rows))
        explained.update((column, meaning) for column, _, meaning in new)
    lines.append("## Macros\n\n| Macro | Gives |\n|---|---|")
    lines += [f"| `{name}({', '.join(args)})` | {cell(text)} |" for name, args, text in macros]
    return "\n".join(lines) + "\n"


def cell(text):
    return text.replace("|", "\\|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        database = dihedb.open(Path(folder, "empty.duckdb"))
        with database.write():
            pass
        PAGE.write_text(render(database), "utf-8")
