"""Compare every stored φ, ψ and ω with biotite's: python -m tests.validation.against_biotite DB"""

import sys
import warnings

import polars as pl

import dihedb
from tests.references import against_biotite

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    database = dihedb.open(sys.argv[1])
    paths = dict(database.sql("select entry_id, path from entries").iter_rows())
    residues = database.sql("from backbone order by entry_id, chain_id, position")
    rows = pl.concat(
        against_biotite(entry, paths[entry_id])
        for (entry_id,), entry in residues.group_by("entry_id", maintain_order=True)
    )
    one_sided = rows.filter(pl.col("ours").is_null() != pl.col("biotite").is_null())
    print(f"{len(paths):,} entries, {rows['difference'].count():,} angles that both define")
    print(f"largest difference {rows['difference'].max():.4f}°")
    with pl.Config(tbl_rows=60, tbl_cols=10):
        print("over 0.01°:", rows.filter(pl.col("difference") > 0.01))
        print("defined by only one:", one_sided["ours"].is_null().value_counts(), one_sided)
