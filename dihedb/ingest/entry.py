"""Everything that one structure file contributes to the tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dihedb.geometry.dihedrals import CA, CB, C, N, O, backbone_dihedrals, dihedrals, peptide_bonds
from dihedb.ingest import accessibility, covariates, dssp, labels, names
from dihedb.ingest.cif_records import read_cif_records
from dihedb.ingest.conformers import DELTA, GAMMA, MISSING, SIDE_CHAIN, has_atoms
from dihedb.ingest.frames import Columns, EntryRows, Row, to_frames
from dihedb.ingest.parsing import parse, read_bytes
from dihedb.ingest.pdb_records import read_pdb_records
from dihedb.ingest.records import Molecule, Records
from dihedb.ingest.skips import Unusable, naming
from dihedb.ingest.structure import Chain, Model
from dihedb.sequences.alphabet import encode


@dataclass
class _Protein:
    """An entry's usable chains, end to end."""

    sequence: str
    atoms: NDArray[np.float64]
    slots: NDArray[np.int64]
    residue: NDArray[np.int64]
    chain: NDArray[np.int64]


def read_frames(path: Path) -> dict[str, pl.DataFrame]:
    """The rows that ingest would store for a PDB or mmCIF file, by table."""
    with naming(path):
        return to_frames([read_entry(Path(path))])


def read_entry(path: Path, entry_id: str | None = None) -> EntryRows:
    """Read and measure one file. Raises Unusable if nothing in it can be kept."""
    parsed = parse(read_bytes(path))
    if parsed.block is not None:
        records = read_cif_records(parsed.block)
    else:
        records = read_pdb_records(parsed.header, parsed.structure)
    model, name = Model(parsed), names.as_text(str(path))
    if covariates.is_bare_alphafold(records, parsed.structure, model.residues):
        records.provenance += " ALPHAFOLD"
    chains, angles, skipped = _usable_chains(model, parsed.lost_chains)
    protein = _Protein(
        "".join(chain.sequence for chain in chains),
        np.concatenate([chain.atoms for chain in chains]),
        np.concatenate([chain.slots for chain in chains]),
        np.concatenate([chain.residue for chain in chains]),
        np.repeat(np.arange(len(chains)), [len(chain.sequence) for chain in chains]),
    )
    numbering = labels.Numbering(chains)
    states, bridges = _secondary_structure(protein, angles)
    deposited = labels.deposited_labels(records.spans, numbering)
    described = labels.described_chains(deposited, states, protein.chain)
    known = described[protein.chain]
    residues = {
        **_identities(model, chains, protein),
        **dict(zip(("phi", "psi", "omega"), angles.T, strict=True)),
        **_side_chain_angles(model, protein),
        "ss_deposited": deposited * known,
        "ss_by_number": labels.labels_by_number(records.spans, numbering) * known,
        "dssp": states,
        **_accessibility(model, protein),
        **_confidence(model, protein, records),
        "atoms": protein.atoms.astype(np.float32),
    }
    entry: Row = {
        "entry_id": entry_id or names.entry_id(records.entry_id, Path(name).name),
        **covariates.covariates(records, parsed.structure),
        "altloc_count": int(residues["has_altloc"].sum()),
        "models": parsed.models,
        "path": name,
        "digest": parsed.digest,
    }
    return EntryRows(
        entry=entry,
        chains=[
            _chain_row(chain, records, mmcif=parsed.block is not None, described=has_labels)
            for chain, has_labels in zip(chains, described.tolist(), strict=True)
        ],
        residues=residues,
        partners={
            "deposited": labels.deposited_partners(records.registrations, numbering, protein.atoms),
            "dssp": bridges,
        },
        ligands=[{"name": name, "copies": copies} for name, copies in model.ligands().items()],
        skipped=skipped,
    )


def _usable_chains(
    model: Model, lost_chains: tuple[str, ...]
) -> tuple[list[Chain], NDArray[np.float64], list[Row]]:
    """The chains that have a torsion, their angles end to end, and why the rest are left out."""
    chains, angles, faults = [], [], {}
    for chain in model.chains:
        measured = backbone_dihedrals(chain.atoms)
        if not np.isnan(measured[:, :2]).all():
            chains.append(chain)
            angles.append(measured)
            if model.residues.doubled[chain.residue[chain.observed]].mean() > 0.5:
                faults[chain.chain_id] = Unusable(
                    "second copy under one id",
                    "Its residues stand more than once; the first are kept. Give each copy an id.",
                )
        elif (chain.slots[:, [N, C]] == MISSING).all():
            faults[chain.chain_id] = Unusable("CA atoms only", "φ and ψ need N and C as well.")
        else:
            faults[chain.chain_id] = Unusable(
                "no peptide bond", "No two of its residues are joined, so it has no φ or ψ."
            )
    for name in model.nucleic_chains:
        faults.setdefault(name, Unusable("not a protein", "It is DNA or RNA."))
    for name in lost_chains:
        faults[name] = Unusable(
            "another structure after END", "Its ids are taken. Ingest it as a file of its own."
        )
    if not chains:
        raise next(
            iter(faults.values()),
            Unusable("not a protein", "Its first model has no chain of amino acids."),
        )
    skipped: list[Row] = [
        {"chain_id": name, "reason": fault.reason, "detail": fault.detail}
        for name, fault in faults.items()
    ]
    return chains, np.concatenate(angles), skipped


def _chain_row(chain: Chain, records: Records, *, mmcif: bool, described: bool) -> Row:
    molecule = records.molecules.get((chain.entity or "") if mmcif else chain.author_chain)
    return {
        "chain_id": chain.chain_id,
        "label_chain_id": chain.label_chain,
        **vars(molecule or Molecule()),
        "sequence": chain.sequence,
        "length": len(chain.sequence),
        "observed_count": int(chain.observed.sum()),
        "has_deposited_labels": described,
    }


def _identities(model: Model, chains: list[Chain], protein: _Protein) -> Columns:
    def joined(arrays: list[NDArray[Any]]) -> NDArray[np.int32]:
        return np.concatenate(arrays, dtype=np.int32)

    observed = protein.residue != MISSING
    return {
        "position": joined([np.arange(1, len(chain.sequence) + 1) for chain in chains]),
        "segment": joined([chain.segment for chain in chains]),
        "auth_seq": joined([chain.auth_seq for chain in chains]),
        "icode": model.residues.icode[protein.residue].view(np.uint8) * observed,
        "label_seq": joined(
            [c.segment * 0 if c.label_seq is None else c.label_seq for c in chains]
        ),
        "aa": np.frombuffer(protein.sequence.encode(), np.uint8),
        "residue_name": model.residues.name[protein.residue].view(np.int64) * observed,
        "observed": observed,
        "has_altloc": model.residues.has_altloc[protein.residue] & observed,
    }


def _side_chain_angles(model: Model, protein: _Protein) -> Columns:
    quartets = protein.slots.take([N, CA, CB, GAMMA, CA, CB, GAMMA, DELTA], axis=1).reshape(-1, 4)
    chi = dihedrals(model.residues.points, quartets, np.inf).astype(np.float32)
    return {"chi1": chi[0::2], "chi2": chi[1::2]}


def _secondary_structure(
    protein: _Protein, angles: NDArray[np.float64]
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """DSSP's state for each row, and its bridges as rows."""
    rows = has_atoms(protein.slots, O).nonzero()[0]
    states = np.full(len(protein.slots), labels.NO_LABEL, np.uint8)
    backbone = protein.atoms.take(rows, axis=0)[:, : O + 1]
    joined = np.zeros(len(rows), bool)
    joined[1:] = peptide_bonds(backbone) & (np.diff(protein.chain[rows]) == 0)
    proline = np.frombuffer(protein.sequence.encode(), np.uint8)[rows] == ord("P")
    states[rows], bridges = dssp.assign(
        backbone.astype(np.float32), joined, proline, angles.take(rows, 0)
    )
    return states, np.column_stack([rows[bridges[:, :2]], bridges[:, 2]])


def _accessibility(model: Model, protein: _Protein) -> Columns:
    residues = model.residues
    observed = np.flatnonzero(protein.residue != MISSING)
    # One spare place at the end, for the atoms whose owner is MISSING.
    row_of_residue = np.full(len(residues.name) + 1, MISSING, np.int32)
    row_of_residue[protein.residue[observed]] = observed
    rows = row_of_residue[residues.owner]
    atoms = np.flatnonzero(rows != MISSING)
    area = accessibility.residue_areas(
        residues.points.take(atoms, axis=0).astype(np.float32),
        np.minimum(residues.slot[atoms], SIDE_CHAIN).astype(np.uint8),
        rows[atoms],
        len(protein.residue),
    )
    area[protein.residue == MISSING] = np.nan
    return {"asa": area, "rsa": area / accessibility.MAXIMUM_AREA[encode(protein.sequence)]}


def _confidence(model: Model, protein: _Protein, records: Records) -> Columns:
    """The B column over each backbone, under the name of what it holds."""
    backbone = protein.slots.T[: O + 1].copy()
    present = backbone != MISSING
    total = np.where(present, model.residues.b_factors.take(backbone), 0).sum(axis=0)
    with np.errstate(invalid="ignore"):
        mean = (total / present.sum(axis=0)).astype(np.float32)
    absent = np.full_like(mean, np.nan)
    if covariates.holds_plddt(records) and np.nanmax(mean) > 0:
        as_share = np.nanmax(mean) <= 1  # ESMFold writes 0 to 1
        return {"b_factor": absent, "plddt": mean * np.float32(100 if as_share else 1)}
    measured = covariates.origin(records) in ("experimental", "unknown")
    return {"b_factor": mean if measured else absent, "plddt": absent}
