"""What ingest is checked against: biotite's angles, and the same entry in the other format."""

import gzip

import biotite.structure as struc
import numpy as np
import polars as pl
import pytest
from biotite.structure.io.pdb import PDBFile
from polars.testing import assert_frame_equal

KEY = ["chain_id", "auth_seq", "icode"]
TORSIONS = ("phi", "psi", "omega")


def biotite_atoms(path):
    with gzip.open(path, "rt") as text:
        atoms = PDBFile.read(text).get_structure(model=1)
    return atoms[struc.filter_amino_acids(atoms)]


def biotite_angles(path):
    """biotite measures across breaks and between chains too, so those angles are blanked."""
    atoms = biotite_atoms(path)
    starts = struc.get_residue_starts(atoms)
    phi, psi, omega = np.degrees(struc.dihedral_backbone(atoms))
    n, c = struc.util.coord_for_atom_name_per_residue(atoms, ("N", "C"))
    bond = np.linalg.norm(n[1:] - c[:-1], axis=1)
    bond[atoms.chain_id[starts][1:] != atoms.chain_id[starts][:-1]] = np.inf
    before, after = np.r_[False, bond < 2], np.r_[bond < 2, False]
    return pl.DataFrame(
        {
            "chain_id": atoms.chain_id[starts],
            "auth_seq": atoms.res_id[starts].astype(np.int32),
            "icode": atoms.ins_code[starts],
            "phi": np.where(before, phi, np.nan),
            "psi": np.where(after, psi, np.nan),
            "omega": np.where(before, np.roll(omega, 1), np.nan),
        },
        nan_to_null=True,
    )


def against_biotite(residues, path):
    """For residues with no alternate conformation in or beside them, each torsion both ways."""
    near = pl.col("has_altloc")
    clean = ~(near | near.shift(1, fill_value=False) | near.shift(-1, fill_value=False))
    ours = residues.filter(clean & pl.col("observed"))
    both = ours.join(biotite_angles(path), on=KEY, how="left", suffix="_biotite")
    return pl.concat(
        both.select(
            "entry_id", *KEY, "residue_name", torsion=pl.lit(t), ours=t, biotite=f"{t}_biotite"
        )
        for t in TORSIONS
    ).with_columns(difference=((pl.col("ours") - pl.col("biotite") + 180) % 360 - 180).abs())


ROUNDED = {"resolution": 0.0051, "r_free": 0.00051, "temperature": 0.51, "ph": 0.051}


def assert_twins(pdb, cif):
    """The same rows, and the same covariates to the PDB format's precision."""
    for table, own in {"residues": ["label_seq"], "partners": [], "ligands": []}.items():
        assert_frame_equal(pdb[table].drop(own), cif[table].drop(own), check_row_order=False)
    chains = ["chain_id", "sequence", "ec", "uniprot"]
    assert_frame_equal(*(f["chains"].select(chains) for f in (pdb, cif)), check_row_order=False)
    one, other = (frames["entries"].row(0, named=True) for frames in (pdb, cif))
    for name in one.keys() - {"path", "digest", "title"}:
        if isinstance(one[name], float):
            assert one[name] == pytest.approx(other[name], abs=ROUNDED.get(name, 0.0051)), name
        else:
            assert one[name] == other[name], name
