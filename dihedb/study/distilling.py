"""Training examples from a FASTA file of sequences whose structures nobody knows."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from dihedb.deep.distillation import Labeller
from dihedb.deep.embeddings import shared_embedder
from dihedb.deep.esm import CONTEXT
from dihedb.deep.packing import Example
from dihedb.deep.residue_training import Examples
from dihedb.errors import DihedbError
from dihedb.geometry.circular import Floats
from dihedb.models.residue_network import one_hot
from dihedb.sequences.fasta import read_fasta
from dihedb.study.jobs import Job
from dihedb.study.predictors import NetworkPredictor, load_predictor
from dihedb.study.relatives import related


def unlabelled_examples(job: Job, held_out: Sequence[str]) -> tuple[Examples, int]:
    """Those that are no relatives of the held-out sequences, and how many residues they have."""
    settings = job.settings
    teacher = load_predictor(settings["labeller"])
    if not isinstance(teacher, NetworkPredictor) or not teacher.backbone:
        raise DihedbError("the labeller is esm, esm-small or the .safetensors file of such a run.")
    every = sorted({record.sequence for record in read_fasta(Path(settings["unlabelled"]))})
    kept = [s for s, relative in zip(every, related(every, held_out), strict=True) if not relative]
    if not kept:
        raise DihedbError(f"all of {settings['unlabelled']} is related to held-out chains.")
    logging.getLogger(__name__).info(
        f"Left out {len(every) - len(kept):,} of {len(every):,} unlabelled sequences, which are "
        "related to validation or test chains."
    )
    pieces = sorted((s[i : i + CONTEXT] for s in kept for i in range(0, len(s), CONTEXT)), key=len)
    embedder = shared_embedder(teacher.backbone, settings["precision"])
    labels = Labeller(teacher.network, embedder, job.stop.is_set).labels(pieces)
    examples = [partial(_example, *pair) for pair in zip(pieces, labels, strict=True)]
    return examples, sum(map(len, pieces))


def _example(sequence: str, targets: Floats) -> Example:
    return Example(one_hot(sequence), targets)
