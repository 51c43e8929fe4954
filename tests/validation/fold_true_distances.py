"""Fold a dataset's chains from their own distances, blurred. The runs are stored in the database.

python tests/validation/fold_true_distances.py DATABASE DATASET [--ablations]
"""

import sys

import dihedb
from dihedb.folding.settings import PARTS

ABLATIONS = [
    {},
    *({"without": [part]} for part in PARTS),
    *({"merge_bins": n} for n in (3, 6, 13, 21)),
]
SUMMARY = (
    "select arm, chains, mean_tm_score, median_tm_score, mean_lddt, mirrored "
    "from fold_summary where run_id = ?"
)

if __name__ == "__main__":
    db, dataset = dihedb.open(sys.argv[1]), sys.argv[2]
    runs = [{"split": "test", "limit": 30}]
    if "--ablations" in sys.argv:
        small = {"split": "validation", "limit": 10, "max_length": 130, "restarts": 60}
        runs = [small | ablation for ablation in ABLATIONS]
    for options in runs:
        scores = db.fold_dataset(dataset, blur=1.0, jobs=1, **options)
        print(db.sql(SUMMARY, [scores["run_id"][0]]).row(0, named=True), flush=True)
        print(f"lowest TM-score {scores['tm_score'].min():.3f}")
