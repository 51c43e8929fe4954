"""Files as refinement, modelling and simulation programs leave them."""

import gemmi
import polars as pl
import pytest

from dihedb.ingest.entry import read_frames
from tests.editing import atoms_only, edit_atoms, lines_of, number, put, save, without

LYSOZYME = lines_of("1hel")
ATOMS = [line for line in atoms_only(LYSOZYME) if "OXT" not in line]
SEQRES = [line for line in LYSOZYME if line.startswith("SEQRES")]
CHAIN_B = [put(line, 22, "B") for line in ATOMS]


@pytest.fixture
def read(tmp_path):
    return lambda lines: read_frames(save(tmp_path / "model.pdb", lines))


def observed(frames):
    return dict(frames["chains"].select("chain_id", "observed_count").rows())


def as_mmcif(structure):
    return structure.make_mmcif_document().as_string().splitlines()


@pytest.mark.parametrize("other", ["BIN FREE R VALUE", "ESTIMATED ERROR OF FREE R VALUE"])
def test_no_other_figure_stands_in_for_a_missing_r_free(read, other):
    remarks = ["REMARK   3   FREE R VALUE     : NULL", f"REMARK   3   {other}  : 0.007"]
    assert read([*remarks, *ATOMS])["entries"]["r_free"].item() is None


def test_a_model_refined_from_a_prediction_has_b_factors(read):
    remarks = ["REMARK   Model: alphafold_start.pdb", "REMARK   3   FREE R VALUE     : 0.2310"]
    frames = read([*remarks, *[put(line, 61, " 25.00") for line in ATOMS]])
    assert frames["entries"].select("origin", "r_free").row(0) == ("unknown", 0.231)
    assert frames["residues"].select("b_factor", "plddt").row(0) == (25, None)


def test_free_text_in_the_header_is_no_id(read):
    header = "HEADER    structure prepared for docking with the receptor from our laboratory"
    assert read([header, *ATOMS])["entries"]["entry_id"].item() == "model"


def test_a_chain_that_the_records_pass_over_is_unknown_not_coil(read):
    peptide = [put(line, 22, "C") for line in ATOMS if 66 <= number(line) <= 73]
    frames = read([*without(LYSOZYME, "END"), "TER", *CHAIN_B, "TER", *peptide])
    assert frames["chains"]["has_deposited_labels"].to_list() == [True, False, True]
    for column in ("ss_deposited", "ss_by_number"):
        found = [set(frames["residues"].filter(chain_id=name)[column]) for name in "ABC"]
        assert found == [set("HEC"), {None}, {"C"}]


def test_each_copy_in_an_assembly_keeps_its_strands(read, sample):
    structure = gemmi.read_structure(str(sample / "1a7g.cif.gz"))
    structure.transform_to_assembly("1", gemmi.HowToNameCopiedChain.AddNumber)
    labels = read(as_mmcif(structure))["residues"]["ss_deposited"].to_list()
    assert labels == read_frames(sample / "1a7g.cif.gz")["residues"]["ss_deposited"].to_list() * 2


def test_label_seq_that_runs_over_a_gap_misplaces_nothing(read):
    gapped = edit_atoms(LYSOZYME, lambda line: None if 115 <= number(line) <= 117 else line)
    structure = gemmi.read_pdb_string("\n".join(gapped))
    structure.setup_entities()
    for place, residue in enumerate(structure[0][0].get_polymer(), 1):
        residue.label_seq = place
    frames = read(as_mmcif(structure))
    assert frames["residues"].filter(~pl.col("observed"))["position"].to_list() == [115, 116, 117]
    assert frames["chains"]["sequence"].item().endswith("RNRCKGTDVQAWIRGCRL")


@pytest.mark.parametrize(
    ("lines", "chains", "models"),
    [
        ([*ATOMS, "END", "REMARK docked", *CHAIN_B, "END"], "AB", 1),
        ([*ATOMS, "END"] * 3, "A", 3),
        (["MODEL        1", *ATOMS, "TER", "ENDMDL"] * 3, "A", 3),
    ],
    ids=["two chains", "frames", "one model number again"],
)
def test_files_joined_end_to_end(read, lines, chains, models):
    frames = read(lines)
    assert observed(frames) == dict.fromkeys(chains, 129)
    assert frames["entries"]["models"].item() == models


def test_a_copy_that_starts_earlier_is_still_another_chain(read):
    first = [line for line in ATOMS if number(line) > 4]
    assert observed(read([*SEQRES, *first, "TER", *ATOMS])) == {"A": 125, "A_2": 129}
    unnamed = [put(line, 22, " ") for line in [*first, *ATOMS]]
    assert observed(read(unnamed)) == {"": 125, "_2": 129}


def test_a_new_segment_id_at_a_gap_does_not_cut_a_declared_chain(read):
    lines = [put(x, 73, "NTER" if number(x) < 60 else "CTER") for x in ATOMS if number(x) != 60]
    assert observed(read([*SEQRES, *lines])) == {"A": 128}


def test_a_copy_that_nothing_parts_from_the_first_is_reported(read):
    frames = read([*SEQRES, *ATOMS, *ATOMS])
    assert observed(frames) == {"A": 129}
    assert frames["skipped"].select("chain_id", "reason").rows() == [
        ("A", "second copy under one id")
    ]


@pytest.mark.parametrize("header", [SEQRES, []], ids=["SEQRES", "bare"])
def test_a_free_amino_acid_written_as_atom_is_a_ligand(read, header):
    leucine = [put(line, 23, " 301") for line in atoms_only(LYSOZYME) if number(line) == 129]
    frames = read([*header, *[line for line in ATOMS if number(line) < 120], "TER", *leucine])
    assert observed(frames) == {"A": 119}
    assert frames["ligands"]["name"].to_list() == ["LEU"]
