"""Fold CASP14 targets from the distograms that a server submitted, and score them.

python tests/validation/fold_casp14.py FOLDER [--ablations]

FOLDER holds NAME.fasta, NAME.rr and NAME.native.pdb. These targets are for scoring: tune elsewhere.
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

import dihedb
from dihedb.folding.settings import PARTS

RESTARTS = 100  # of an ablation, so that none runs for longer than another
ABLATIONS = [{}, *({"without": [part]} for part in PARTS), {"merge_bins": 2}, {"merge_bins": 3}]


def scores(folder, **options):
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for rr in sorted(folder.glob("*.rr")):
            fasta, native = rr.with_suffix(".fasta"), rr.with_suffix(".native.pdb")
            model = Path(scratch, "model.pdb")
            (fold,) = dihedb.fold(fasta, model, distogram=rr, jobs=1, **options)
            both = dihedb.compare([model, rr], native, atom="CB", separation=12, sequence=fasta)
            row = {"target": rr.stem, "length": len(fold.sequence), "restarts": len(fold.restarts)}
            row |= {"confidence": fold.confidence.mean(), "dlddt": both["dlddt"][1]}
            rows.append(row | both.select("tm_score", "gdt_ts", "lddt").row(0, named=True))
    return pl.DataFrame(rows)


if __name__ == "__main__":
    pl.Config(tbl_formatting="MARKDOWN", float_precision=3, tbl_hide_column_data_types=True)
    if "--ablations" in sys.argv:
        for ablation in ABLATIONS:
            means = scores(Path(sys.argv[1]), restarts=RESTARTS, **ablation).mean()
            print(
                f"| {ablation} | {means['tm_score'][0]:.3f} | {means['lddt'][0]:.3f} |", flush=True
            )
    else:
        table = scores(Path(sys.argv[1]))
        print(pl.concat([table, table.mean()], how="vertical_relaxed"))
