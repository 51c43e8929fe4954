"""Remake dihedb/data/ramachandran.npz: python tests/validation/ramachandran_table.py CORPUS.duckdb.

It takes the best-resolved chain of each family, less residues that are poorly ordered.
"""

import sys

import numpy as np

import dihedb
from dihedb.geometry.typical import TABLE, percentile_table
from dihedb.sequences.alphabet import encode

RESIDUES = """
with best as (
    select entry_id, chain_id from family_chains join entries using (entry_id)
    where role = 'panel'
    qualify row_number() over (partition by family order by resolution, entry_id) = 1
)
select aa, phi, psi from backbone join best using (entry_id, chain_id)
where aa != 'X' and phi + psi is not null and b_factor < 40 and not has_altloc
"""

if __name__ == "__main__":
    rows = dihedb.open(sys.argv[1]).sql(RESIDUES)
    table = percentile_table(encode("".join(rows["aa"])), *rows["phi", "psi"].to_numpy().T)
    np.savez_compressed(TABLE, percentiles=table)
    print(f"{rows.height:,} residues into {TABLE}")
