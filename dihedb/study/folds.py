"""From a sequence to a backbone: predict or read a distogram, then realise it."""

import importlib
import logging
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dihedb.errors import DihedbError
from dihedb.files import replacing
from dihedb.folding import accuracy, model_files
from dihedb.folding.distogram import Distogram, Floats, check_length
from dihedb.folding.distogram_files import read_distogram, write_distogram
from dihedb.folding.realisation import Restart, realise
from dihedb.folding.reference import ReferenceState
from dihedb.folding.settings import Settings
from dihedb.geometry.building import build_backbone
from dihedb.geometry.scores import beta_distances
from dihedb.parallel import Progress, Workers, no_progress
from dihedb.sequences.fasta import Record, read_fasta
from dihedb.store.store import Store
from dihedb.study.fold_inputs import reference_state
from dihedb.study.predictor_settings import require_deep

MIN_RESIDUES = 5
LOW_CONFIDENCE = 40.0


@dataclass(frozen=True)
class Fold:
    """The backbone of lowest potential that was found for one sequence."""

    id: str
    sequence: str
    atoms: Floats  # (L, 5, 3) N, CA, C, O, CB; a glycine's CB is never written
    torsions: Floats  # (L, 2) φ and ψ in degrees
    confidence: Floats  # (L,) from 0 to 100
    potential: float
    restarts: list[Restart]

    def text(self, format: str = "pdb") -> str:
        """The model as `pdb` or `cif`."""
        return model_files.model_text(self.id, self.sequence, self.atoms, self.confidence, format)

    def write(self, path: str | Path) -> None:
        """Save as PDB or mmCIF, by the file's suffix. "-" prints PDB."""
        if str(path) == "-":
            sys.stdout.write(self.text())
            return
        text = self.text(model_files.format_of(Path(path)))
        with replacing(Path(path)) as partial:
            partial.write_text(text, encoding="ascii")


def fold(
    sequences: str | Path,
    output: str | Path | None = None,
    *,
    distogram: str | Path | Distogram | None = None,
    alignment: str | Path | None = None,
    model: str | None = None,
    save_distogram: str | Path | None = None,
    seed: int = Settings.seed,
    restarts: int | None = None,
    without: Iterable[str] = (),
    merge_bins: int = 1,
    reference_from: str | None = None,
    db: Store | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Progress = no_progress,
) -> list[Fold]:
    """Fold each record of a FASTA file, or a bare sequence. Nothing is stored in a database.

    `distogram` is another tool's (CASP RR or trRosetta's .npz); otherwise the network `model`
    predicts one, from an `alignment` too if there is one, which needs the `deep` extra.
    `output` is a .pdb or .cif file; {id} in its name stands for each record's id. `without` leaves
    out parts of the method, and `reference_from` learns the reference state from a dataset of `db`.
    """
    settings = Settings(seed, restarts, tuple(without), merge_bins)
    records = read_fasta(sequences)
    if distogram is not None and (alignment or model):
        raise DihedbError("--distogram takes the network's place: drop --alignment and --model.")
    if len(records) > 1 and (distogram is not None or alignment or save_distogram):
        raise DihedbError(
            f"a distogram or an alignment belongs to one sequence, but there are {len(records)}. "
            "Fold them one at a time."
        )
    read = Path(distogram).resolve() if isinstance(distogram, str | Path) else None
    if save_distogram and Path(save_distogram).resolve() == read:
        raise DihedbError("--save-distogram would overwrite --distogram. Name another file.")
    for record in records:
        check_length(len(record.sequence))
        if len(record.sequence) < MIN_RESIDUES:
            raise DihedbError(
                f"{record.id!r} is too short to fold: it needs {MIN_RESIDUES} residues."
            )
    paths = output_paths(output, records)
    reference = reference_state(db, reference_from, jobs, on_progress)

    folds = []
    with Workers(jobs, scheduler) as workers:
        for record, path in zip(records, paths, strict=True):
            prediction = distogram_for(record.sequence, distogram, alignment, model)
            if save_distogram:
                write_distogram(Path(save_distogram), prediction, record.sequence)
            folds.append(fold_one(record, prediction, reference, settings, workers, on_progress))
            if path:
                folds[-1].write(path)
            if (mean := folds[-1].confidence.mean()) < LOW_CONFIDENCE:
                logging.getLogger(__name__).warning(
                    "%s: mean confidence is %.0f of 100, so the fold may well be wrong.",
                    *(record.id, mean),
                )
    return folds


def distogram_for(
    sequence: str,
    given: str | Path | Distogram | None = None,
    alignment: str | Path | None = None,
    model: str | None = None,
) -> Distogram:
    """The given distogram or else the network's, with the `sequence` torsions if it has none."""
    if isinstance(given, Distogram):
        distogram = given
        if len(given) != len(sequence):
            raise DihedbError(f"the distogram has {len(given)} residues, not {len(sequence)}.")
    elif given is None:
        distogram = _predict(sequence, Path(alignment) if alignment else None, model)
    else:
        distogram, stated = read_distogram(Path(given), len(sequence))
        if stated and read_fasta(stated)[0].sequence != sequence:
            raise DihedbError(f"{given} is of another sequence, which starts {stated[:20]!r}.")
    if distogram.torsions is not None:
        return distogram
    from dihedb.study.predicting import distributions

    return replace(distogram, torsions=distributions(sequence).astype(np.float32))


def fold_one(
    record: Record,
    distogram: Distogram,
    reference: ReferenceState,
    settings: Settings,
    workers: Workers,
    on_progress: Progress = no_progress,
) -> Fold:
    """`distogram` must have torsions, as those of `distogram_for` do."""
    restarts = realise(record.sequence, distogram, reference, settings, workers, on_progress)
    best = min(restarts, key=lambda restart: restart.potential)
    atoms = build_backbone(best.torsions)
    atoms -= atoms.mean((0, 1))
    confidence = accuracy.confidence(distogram, beta_distances(atoms, record.sequence))
    return Fold(*record, atoms, best.torsions, confidence, best.potential, restarts)


def _predict(sequence: str, alignment: Path | None, model: str | None) -> Distogram:
    require_deep("folding without --distogram")
    network = importlib.import_module("dihedb.deep.distogram")
    distogram: Distogram = network.predict_distogram(sequence, alignment, model)
    return distogram


def output_paths(output: str | Path | None, records: list[Record]) -> list[Path | None]:
    """Checked before any folding, so that no work is lost to a mistyped name."""
    if output is None:
        return [None] * len(records)
    names = [model_files.safe_name(record.id) for record in records]
    paths = [Path(str(output).replace("{id}", name)) for name in names]
    if len({str(path).lower() for path in paths}) < len(paths):
        raise DihedbError(
            f"{len(records)} sequences need as many files. Put {{id}} in --output, as in "
            "'{id}.pdb', and give the records ids that differ in their letters or digits."
        )
    for path in paths if str(output) != "-" else []:
        model_files.format_of(path)
        with replacing(path):
            pass
    return [*paths]
