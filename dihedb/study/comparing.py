"""Models and distograms scored against a reference structure, residues paired by sequence."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from dihedb.errors import DihedbError
from dihedb.folding import accuracy, distogram_files
from dihedb.geometry.dihedrals import CA, CB
from dihedb.geometry.scores import (
    LDDT_RADIUS,
    Coordinates,
    beta_atoms,
    beta_distances,
    global_scores,
    lddt,
)
from dihedb.ingest.structure import Chain, read_chains
from dihedb.parallel import Progress, Workers, no_progress
from dihedb.sequences.fasta import read_fasta
from dihedb.sequences.pairwise import Alignment, align

ATOMS = ("CA", "CB", "backbone")
STRUCTURE_SUFFIXES = (".pdb", ".ent", ".cif", ".mmcif")
# Unrelated sequences align at up to about this identity, or over this many residues, by chance.
CHANCE_IDENTITY, CHANCE_RESIDUES = 0.25, 15
SAME_PROTEIN = 0.9
WORTH_PROCESSES = 500  # models; reading holds the GIL, but a process is slow to start

COLUMNS: dict[str, type[pl.DataType]] = {
    "model": pl.String,
    **dict.fromkeys(("tm_score", "gdt_ts", "rmsd", "lddt", "dlddt"), pl.Float64),
    **dict.fromkeys(("coverage", "identity"), pl.Float64),
    **dict.fromkeys(("model_chain", "reference_chain"), pl.String),
}

Sequenced = tuple[str, tuple[int, ...]]  # a sequence, and the residues that follow a break


@dataclass(frozen=True)
class _Question:
    references: list[Chain]
    model_chain: str | None
    atom: str
    separation: int | None
    sequence: str | None


def compare(
    models: str | Path | Iterable[str | Path],
    reference: str | Path,
    *,
    model_chain: str | None = None,
    reference_chain: str | None = None,
    atom: str = "CA",
    separation: int | None = None,
    sequence: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Progress = no_progress,
) -> pl.DataFrame:
    """Score structure files or distograms, or folders of them, against a reference: a row each.

    Unless chains are named, the two that share the most sequence are compared. Scores are
    normalised by the reference's observed residues. lDDT is over `atom` (CA, CB or backbone) for
    residues `separation` or more apart (1 by default; 12 for a distogram's DLDDT). `sequence` is
    the FASTA of distograms that do not state theirs.

    Among several models, one that cannot be scored gets a warning and a row of nulls.
    """
    atoms = {name.lower(): name for name in ATOMS}
    if atom.lower() not in atoms:
        raise DihedbError(f"--atom must be one of {', '.join(ATOMS)}, not {atom!r}.")
    if separation is not None and not 1 <= separation <= 10**6:
        raise DihedbError(f"--separation must be from 1 to 1,000,000, not {separation}.")
    paths = model_paths([models] if isinstance(models, str | Path) else models)
    question = _Question(
        _chains(Path(reference), reference_chain),
        model_chain,
        atoms[atom.lower()],
        separation,
        None if sequence is None else read_fasta(sequence)[0].sequence,
    )
    rows, faults = [], []
    with Workers(jobs, scheduler, processes=jobs != 1 and len(paths) > WORTH_PROCESSES) as workers:
        for path, scores in workers.run(_score, paths, question):
            if isinstance(scores, DihedbError):
                faults.append(scores)
                scores = {}
            rows.append({"model": str(path), **scores})
            on_progress("Comparing", len(rows), len(paths))
    if len(faults) == len(paths):
        raise faults[0]
    log = logging.getLogger(__name__)
    for fault in faults:
        log.warning("Not scored: %s", fault)
    frame = pl.DataFrame(rows, schema=COLUMNS).fill_nan(None)
    if unlike := int((frame["identity"] < SAME_PROTEIN).sum()):
        log.warning(
            "%d of %d differ from the reference in over a tenth of their sequence. Residues are "
            "paired by sequence, so a structural alignment may score higher.",
            *(unlike, len(paths)),
        )
    return frame if any("dlddt" in row for row in rows) else frame.drop("dlddt")


def model_paths(given: Iterable[str | Path]) -> list[Path]:
    wanted = (*STRUCTURE_SUFFIXES, *distogram_files.SUFFIXES)
    paths = []
    for path in map(Path, given):
        if not path.is_dir():
            paths.append(path)
            continue
        visible = sorted(path.glob("[!.]*"))
        paths += [
            each for each in visible if each.name.lower().removesuffix(".gz").endswith(wanted)
        ]
    if not paths:
        raise DihedbError(
            f"there is no model to compare. A folder's must end in {', '.join(wanted)}."
        )
    return paths


def _chains(path: Path, name: str | None) -> list[Chain]:
    chains = [chain for chain in read_chains(path) if np.isfinite(chain.atoms[:, CA]).any()]
    if not chains:
        raise DihedbError(f"{path} has no protein chain with CA atoms.")
    chosen = [chain for chain in chains if name in (None, chain.chain_id)]
    if not chosen:
        names = ", ".join(repr(chain.chain_id) for chain in chains)
        raise DihedbError(f"{path} has no protein chain {name!r}. Its chains: {names}.")
    return chosen


def _score(path: Path, question: _Question) -> dict[str, Any] | DihedbError:
    try:
        if distogram_files.is_distogram(path):
            return _score_distogram(path, question)
        return _score_structure(path, question)
    except DihedbError as error:
        return error


def _score_structure(path: Path, question: _Question) -> dict[str, Any]:
    chains = _chains(path, question.model_chain)
    candidates = [(chain.chain_id, _sequenced(chain)) for chain in chains]
    chosen, reference, pairing = _pair(path, candidates, question.references)
    model, truth = chains[chosen], reference.atoms
    atoms = np.full_like(truth, np.nan)
    atoms[pairing.b] = model.atoms[pairing.a]
    if np.isnan(atoms[:, CA] + truth[:, CA]).any(1).all():
        raise DihedbError(f"{path} and the reference have coordinates for no residue in common.")
    scores = global_scores(atoms[:, CA], truth[:, CA])

    positions = np.arange(len(truth))
    ours: Coordinates = atoms[:, CA]
    theirs: Coordinates = truth[:, CA]
    if question.atom == "CB":
        ours, theirs = np.full_like(ours, np.nan), beta_atoms(truth, reference.sequence)
        ours[pairing.b] = beta_atoms(model.atoms, model.sequence)[pairing.a]
    elif question.atom == "backbone":
        ours, theirs = atoms[:, :CB].reshape(-1, 3), truth[:, :CB].reshape(-1, 3)
        positions = positions.repeat(CB)
    if question.atom != "CA" and (_alpha_only(atoms) or _alpha_only(truth)):
        raise DihedbError(f"{path} or the reference has CA atoms alone. Use --atom CA.")
    return {
        "tm_score": scores.tm_score,
        "gdt_ts": scores.gdt_ts,
        "rmsd": scores.rmsd,
        "lddt": lddt(ours, theirs, question.separation or 1, positions),
        "coverage": scores.coverage,
        "identity": _identity(pairing, model.sequence, reference.sequence),
        "model_chain": model.chain_id,
        "reference_chain": reference.chain_id,
    }


def _score_distogram(path: Path, question: _Question) -> dict[str, Any]:
    given = question.sequence
    distogram, stated = distogram_files.read_distogram(path, len(given) if given else None)
    if given and stated and given != stated:
        raise DihedbError(f"{path} states another sequence than --sequence. Leave that out.")
    fitting = [chain.sequence for chain in question.references]
    sequence = given or stated or next((s for s in fitting if len(s) == len(distogram)), None)
    if sequence is None:
        raise DihedbError(
            f"{path} has {len(distogram)} residues and the reference {len(fitting[0])}. Give the "
            "distogram's sequence with --sequence, so that they can be paired."
        )
    _, reference, pairing = _pair(path, [("", (sequence, ()))], question.references)
    if _alpha_only(reference.atoms):
        raise DihedbError(f"{path} predicts CB distances, but the reference has CA atoms alone.")
    distances = np.full((len(sequence), len(sequence)), np.nan, np.float32)
    truth = beta_distances(reference.atoms, reference.sequence)
    distances[np.ix_(pairing.a, pairing.a)] = truth[np.ix_(pairing.b, pairing.b)]
    separation = question.separation or accuracy.SEPARATION
    # As in lDDT, the reference's pairs that the distogram lacks count against it.
    covered, due = (np.triu(d < LDDT_RADIUS, separation).sum() for d in (distances, truth))
    observed = np.isfinite(reference.atoms[:, CA, 0])
    return {
        "dlddt": accuracy.dlddt(distogram, distances, separation) * min(1, covered / max(due, 1)),
        "coverage": observed[pairing.b].sum() / observed.sum(),
        "identity": _identity(pairing, sequence, reference.sequence) if given or stated else None,
        "reference_chain": reference.chain_id,
    }


def _alpha_only(atoms: Coordinates) -> bool:
    return bool(np.isnan(np.delete(atoms, CA, 1)).all())


def _sequenced(chain: Chain) -> Sequenced:
    return chain.sequence, tuple((np.flatnonzero(np.diff(chain.segment)) + 1).tolist())


@lru_cache(256)
def _align(model: Sequenced, reference: Sequenced) -> Alignment:
    return align(model[0], reference[0], breaks_a=model[1], breaks_b=reference[1])


def _identity(pairing: Alignment, model: str, reference: str) -> float:
    """Among paired residues of known type: a gap in the numbering is filled with X."""
    ours, theirs = (np.frombuffer(text.encode(), np.uint8) for text in (model, reference))
    known = (ours[pairing.a] != ord("X")) & (theirs[pairing.b] != ord("X"))
    return float(pairing.same.sum() / max(1, known.sum()))


def _pair(
    path: Path, candidates: list[tuple[str, Sequenced]], references: list[Chain]
) -> tuple[int, Chain, Alignment]:
    """The candidate and reference chain that share most; of equals, those named alike."""
    options = [
        (index, reference, _align(sequenced, _sequenced(reference)))
        for reference in references
        for index, (_, sequenced) in enumerate(candidates)
    ]
    index, reference, pairing = max(
        options, key=lambda o: (o[2].same.sum(), candidates[o[0]][0] == o[1].chain_id)
    )
    sequence = candidates[index][1][0]
    enough = min(CHANCE_RESIDUES, min(len(sequence), len(reference.sequence)) / 2)
    identity = _identity(pairing, sequence, reference.sequence)
    if pairing.same.sum() < enough or identity < CHANCE_IDENTITY:
        raise DihedbError(
            f"{path} shares no sequence with the reference, so residues cannot be paired. To "
            "compare different proteins, use a structural aligner such as US-align."
        )
    return index, reference, pairing
