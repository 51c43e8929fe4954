"""An entry's row: what kind of thing it is, and the conditions of its experiment."""

import re

import gemmi

from dihedb.geometry.dihedrals import CB, C, O
from dihedb.ingest.conformers import Residues, has_atoms
from dihedb.ingest.records import Records

TELLING = 5  # residues that are enough to judge a program's habits by

_CRYSTAL = re.compile(r"X-RAY|NEUTRON|ELECTRON (CRYSTALLOGRAPHY|DIFFRACTION)")
_EXPERIMENT = re.compile(r"DIFFRACTION|CRYSTALLOGRAPHY|X-RAY|NMR|MICROSCOPY|SCATTERING")
# ESMFold and OpenFold start with CASP's PARENT record, and write no other.
_PLDDT = re.compile(
    r"PLDDT|ALPHAFOLD|COLABFOLD|ESMFOLD|OPENFOLD|OMEGAFOLD|BOLTZ\b|CHAI-1"
    r"|\A\s*(?:(?:MODEL|REMARK).*\n)*PARENT "
)
_CASP = re.compile(r"\nPFRMAT +TS")
_PREDICTION = re.compile(r"THEORETICAL|PREDICT|MODELLER|SWISS-MODEL|ROSETTA")
_SIMULATION = re.compile(r"CHARMM|GROMACS|NAMD|\bAMBER|OPENMM|TRJCONV|MDTRAJ|MDANALYSIS|\bT= *\d")


def origin(records: Records) -> str:
    """Only a stated method makes an entry experimental: a cell or a resolution can be inherited."""
    method = records.method or ""
    if _EXPERIMENT.search(method):
        return "experimental"
    if _PREDICTION.search(method):
        return "predicted"
    if records.r_free:  # refined against data: a program named here only gave the starting model
        return "unknown"
    if _PLDDT.search(records.provenance) or _CASP.search(records.provenance):
        return "predicted"
    if _SIMULATION.search(method + records.provenance):
        return "simulation"
    return "predicted" if _PREDICTION.search(records.title or "") else "unknown"


def is_bare_alphafold(records: Records, structure: gemmi.Structure, residues: Residues) -> bool:
    """AlphaFold 2 and ColabFold write no header, so it takes all their other habits to tell.

    CB comes between C and O, and the B column has one value from 0 to 100 for each residue.
    """
    if origin(records) != "unknown" or records.r_free or min(structure.cell.parameters[:3]) > 1:
        return False
    slots = residues.slots[has_atoms(residues.slots, CB), : CB + 1]
    values = residues.b_factors[slots]
    return bool(
        len(slots) >= TELLING
        and ((slots[:, C] < slots[:, CB]) & (slots[:, CB] < slots[:, O])).all()
        and (values == values[:, :1]).all()
        and 0 < values.min() < values.max() <= 100
    )


def holds_plddt(records: Records) -> bool:
    """Whether the B-factor column is a predictor's confidence."""
    return origin(records) == "predicted" and bool(_PLDDT.search(records.provenance))


def covariates(records: Records, structure: gemmi.Structure) -> dict[str, object]:
    kind = origin(records)
    crystal = kind == "experimental" and bool(_CRYSTAL.search(records.method or ""))
    cell = structure.cell.parameters
    # NMR, cryo-EM and predicted entries carry a dummy cell, and a simulation's is its box.
    has_cell = (crystal or (kind == "unknown")) and min(cell[:3]) > 1
    group = structure.find_spacegroup() if has_cell else None
    names = ("a", "b", "c", "alpha", "beta", "gamma")
    return {
        "origin": kind,
        "method": records.method,
        "crystal": crystal,
        "resolution": records.resolution,
        "r_free": records.r_free,
        "space_group": _symbol(group) if group else None,
        **{f"cell_{n}": value if has_cell else None for n, value in zip(names, cell, strict=True)},
        "temperature": records.temperature,
        "ph": records.ph,
        "title": records.title,
        "authors": records.authors or None,
        "deposition_date": records.deposition_date,
        "release_date": records.release_date,
    }


def _symbol(group: gemmi.SpaceGroup) -> str:
    """One spelling for each group, as the wwPDB writes it: H for R in a hexagonal setting."""
    return "H" + group.hm[1:] if group.ext == "H" else group.hm
