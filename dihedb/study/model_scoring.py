"""One model or distogram scored against a reference structure, residues paired by sequence."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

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
from dihedb.sequences.fasta import read_fasta
from dihedb.sequences.pairwise import Alignment, align

ATOMS = ("CA", "CB", "backbone")
# Unrelated sequences align at up to about this identity, or over this many residues, by chance.
CHANCE_IDENTITY, CHANCE_RESIDUES = 0.25, 15

Sequenced = tuple[str, tuple[int, ...]]  # a sequence, and the residues that follow a break


@dataclass(frozen=True)
class Question:
    """What is asked of every model."""

    references: list[Chain]
    model_chain: str | None
    atom: str
    separation: int | None
    sequence: str | None

    @classmethod
    def of(
        cls,
        reference: str | Path,
        model_chain: str | None,
        reference_chain: str | None,
        atom: str,
        separation: int | None,
        sequence: str | Path | None,
    ) -> Self:
        """From the options of `dihedb.compare`."""
        atoms = {name.lower(): name for name in ATOMS}
        if atom.lower() not in atoms:
            raise DihedbError(f"--atom must be one of {', '.join(ATOMS)}, not {atom!r}.")
        if separation is not None and not 1 <= separation <= 10**6:
            raise DihedbError(f"--separation must be from 1 to 1,000,000, not {separation}.")
        references = _chains(Path(reference), reference_chain)
        stated = None if sequence is None else read_fasta(sequence)[0].sequence
        return cls(references, model_chain, atoms[atom.lower()], separation, stated)


def score(path: Path, question: Question) -> dict[str, Any] | DihedbError:
    """A refusal is returned, since raising it would end the other models' jobs too."""
    try:
        if distogram_files.is_distogram(path):
            return _score_distogram(path, question)
        return _score_structure(path, question)
    except DihedbError as error:
        return error


def _chains(path: Path, name: str | None) -> list[Chain]:
    chains = [chain for chain in read_chains(path) if np.isfinite(chain.atoms[:, CA]).any()]
    if not chains:
        raise DihedbError(f"{path} has no protein chain with CA atoms.")
    chosen = [chain for chain in chains if name in (None, chain.chain_id)]
    if not chosen:
        names = ", ".join(repr(chain.chain_id) for chain in chains)
        raise DihedbError(f"{path} has no protein chain {name!r}. Its chains: {names}.")
    return chosen


def _score_structure(path: Path, question: Question) -> dict[str, Any]:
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


def _score_distogram(path: Path, question: Question) -> dict[str, Any]:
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
    share = min(1, float(covered / max(due, 1)))
    observed = np.isfinite(reference.atoms[:, CA, 0])
    return {
        "dlddt": accuracy.dlddt(distogram, distances, separation) * share,
        "coverage": float(observed[pairing.b].sum() / observed.sum()),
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
