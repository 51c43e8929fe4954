"""Train the bundled distogram network: a dataset's chains, and PSICOV's with their alignments.

    python tests/validation/distogram_bundle.py DATABASE DATASET PSICOV OUTPUT

It is `dihedb train-distogram`, but for the PSICOV targets: their structures were rebuilt by
MODELLER, so they are in no dataset and teach distances only.
"""

import logging
import sys
from pathlib import Path

import numpy as np
from psicov import psicov_targets

import dihedb
from dihedb.deep.distogram.ensemble import Ensemble
from dihedb.deep.distogram.examples import Example
from dihedb.deep.distogram.training import train_ensemble
from dihedb.geometry.scores import beta_atoms
from dihedb.sequences.msa import read_alignment
from dihedb.study import distogram_training as training
from dihedb.study.datasets import resolve_dataset

SETTINGS = {"members": 1, "precision": "int8", "blocks": 8, "batch": 3}
# The number of the dataset's training chains, and the settings, of each stage.
STAGES = (
    (340, {"steps": 2000}),
    (500, {"steps": 700, "learning_rate": 0.002, "state_dropout": 0.55, "seed": 12}),
)


def bundle_examples(db, dataset, folder, chains, settings):
    dataset_id = resolve_dataset(db, dataset)
    examples = {
        split: training.dataset_examples(db, dataset_id, split, training.LENGTHS, count, settings)
        for split, count in (("train", chains), ("validation", training.VALIDATION_CHAINS))
    }
    seen = [example.id for some in examples.values() for example in some]
    for target in psicov_targets(folder, db, dataset_id, seen):
        if target.split in examples and len(target.sequence) <= training.LENGTHS[1]:
            betas = beta_atoms(target.atoms, target.sequence)
            unknown = np.full((len(betas), 5), np.nan, np.float32)
            example = Example(*target[:2], betas, training.USUAL_RESOLUTION, unknown, settings)
            example.align(read_alignment(target.alignment, target.sequence))
            examples[target.split].append(example)
    return examples


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    database, dataset, folder, output = sys.argv[1:]
    db, start = dihedb.open(database), None
    for stage, (chains, changes) in enumerate(STAGES, 1):
        path = Path(output if stage == len(STAGES) else f"{output}.stage{stage}")
        if not path.exists():
            settings = training.network_settings(SETTINGS | changes)
            examples = bundle_examples(db, dataset, Path(folder), chains, settings)
            train_ensemble(path, settings, examples["train"], examples["validation"], start=start)
        start = Ensemble.load(path)
