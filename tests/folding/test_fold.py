import importlib.util
import shutil
import subprocess
import sys
from dataclasses import replace

import gemmi
import numpy as np
import pytest

import dihedb
from dihedb.folding.distogram_files import RR_EDGES, write_distogram
from dihedb.geometry.dihedrals import backbone_dihedrals
from dihedb.geometry.scores import global_scores
from dihedb.ingest.structure import read_chains
from dihedb.study.predictors import load_predictor
from tests.folding.cases import LYSOZYME, UBIQUITIN, chain, imported_by, rr_text, true_distogram


@pytest.fixture(scope="module")
def sequence():
    return chain(UBIQUITIN).sequence


@pytest.fixture(scope="module")
def folded(sequence):
    return dihedb.fold(f">ubi/x\n{sequence}", distogram=true_distogram(UBIQUITIN), jobs=1)[0]


@pytest.fixture
def rr(tmp_path):
    (tmp_path / "x.rr").write_text(rr_text(true_distogram(UBIQUITIN, 1.0, RR_EDGES)))
    return tmp_path / "x.rr"


def test_true_distances_give_the_true_fold_without_clashes_and_the_search_stops(folded):
    assert global_scores(folded.atoms[:, 1], chain(UBIQUITIN).atoms[:, 1]).tm_score > 0.95
    assert 40 < len(folded.restarts) < 500
    origins = [restart.origin for restart in folded.restarts]
    assert set(origins[:20]) == {"fresh"} and origins[20:].count("fresh") < 0.3 * len(origins[20:])
    atoms, residue = folded.atoms[:, :4].reshape(-1, 3), np.arange(76).repeat(4)
    distances = np.linalg.norm(atoms[:, None] - atoms, axis=-1)
    assert distances[residue[:, None] - residue > 1].min() > 2.0


def test_confidence_follows_how_sharp_the_distogram_is(folded, sequence):
    vague = dihedb.fold(sequence, distogram=true_distogram(UBIQUITIN, 4.0), restarts=3, jobs=1)[0]
    assert 65 < folded.confidence.mean() < 80 and vague.confidence.mean() < 45


def test_a_seed_fixes_the_model_whatever_the_jobs(sequence):
    def potentials(**options):
        fold = dihedb.fold(sequence, distogram=true_distogram(UBIQUITIN), restarts=45, **options)
        return [restart.potential for restart in fold[0].restarts]

    assert potentials(jobs=1) == potentials(jobs=3) != potentials(jobs=1, seed=2)


@pytest.mark.parametrize("name", ["model.pdb", "model.CIF"])
def test_other_readers_get_the_model_back(folded, sequence, tmp_path, empty_db, name):
    folded.write(tmp_path / name)
    residues = gemmi.read_structure(str(tmp_path / name))[0]["A"]
    assert gemmi.one_letter_code([residue.name for residue in residues]) == sequence
    assert [atom.name for atom in residues[0]] == ["N", "CA", "C", "O", "CB"]
    assert [atom.name for atom in residues[9]] == ["N", "CA", "C", "O"]  # a glycine
    assert [residue[1].b_iso for residue in residues] == pytest.approx(folded.confidence, abs=0.01)
    angles = backbone_dihedrals(read_chains(tmp_path / name)[0].atoms)[1:-1, :2]
    assert np.cos(np.radians(angles - folded.torsions[1:-1])).min() > 0.9999

    empty_db.ingest([tmp_path / name], jobs=1)
    assert empty_db.sql("select origin from entries").item() == "predicted"
    biopython = pytest.importorskip("Bio.PDB")
    parser = biopython.PDBParser(PERMISSIVE=False) if "pdb" in name else biopython.MMCIFParser()
    (peptide,) = biopython.PPBuilder().build_peptides(parser.get_structure("x", tmp_path / name))
    assert peptide.get_sequence() == sequence


@pytest.mark.skipif(not shutil.which("mkdssp"), reason="needs Debian's dssp")
@pytest.mark.parametrize("name", ["model.pdb", "model.cif"])
def test_mkdssp_reads_the_model_and_finds_its_helix(folded, tmp_path, name):
    folded.write(tmp_path / name)
    command = ["mkdssp", "--output-format", "dssp", tmp_path / name]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [int(line[5:10]) for line in lines[-76:]] == list(range(1, 77))
    assert sum(line[16] in "HG" for line in lines[-76:][22:34]) >= 6


def test_an_rr_file_folds_without_pytorch(sequence, rr, tmp_path):
    script = (
        "import sys; sys.modules['torch'] = None; from dihedb.cli.main import main;"
        "sys.exit(main(sys.argv[1:]))"
    )
    arguments = ["fold", sequence, "--distogram", rr, "--restarts", "20", "--jobs", "1"]
    printed = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    (tmp_path / "model.pdb").write_bytes(printed.stdout)
    assert dihedb.compare(tmp_path / "model.pdb", UBIQUITIN)["tm_score"][0] > 0.9, printed.stderr


def test_a_small_fold_imports_nothing_that_it_does_not_use(sequence, tmp_path):
    write_distogram(tmp_path / "x.npz", true_distogram(UBIQUITIN), sequence)
    imported = imported_by("fold", sequence, "--distogram", tmp_path / "x.npz", "--restarts", "1")
    assert not {"duckdb", "polars", "scipy.interpolate", "scipy.linalg", "torch"} & imported


def test_a_missing_extra_is_named(cli, sequence, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda *_: None)
    outcome = cli("fold", sequence)
    assert outcome.code == 1 and "`deep` extra" in outcome.err and "--distogram" in outcome.err


def test_mistakes_get_a_message(cli, sequence, rr, tmp_path):
    write_distogram(tmp_path / "other.npz", true_distogram(UBIQUITIN), "W" * 76)
    two = f">a\n{sequence}\n>b\n{sequence}"
    for arguments, message in [
        (["K" * 1001], "domains"),
        (["MKV"], "too short"),
        ([], "FASTA"),
        ([two, "--output", tmp_path / "x.pdb"], "{id}"),
        ([two, "--distogram", rr], "one at a time"),
        ([sequence[:50], "--distogram", rr], "the sequence has 50"),
        ([sequence, "--distogram", tmp_path / "other.npz"], "another sequence"),
        ([sequence, "--distogram", tmp_path / "absent.rr"], "No such file"),
        ([sequence, "--output", tmp_path / "x.txt"], ".pdb or .cif"),
        ([sequence, "--output", tmp_path / "absent" / "x.pdb"], "no folder"),
        ([sequence, "--distogram", rr, "--save-distogram", rr], "overwrite"),
        ([sequence, "--restarts", 0], "from 1"),
        ([sequence, "--without", "gravity"], "steric"),
        ([sequence, "--blur", 1], "needs --dataset"),
    ]:
        outcome = cli("fold", *arguments)
        assert outcome.code == 1 and message in outcome.err, arguments


def test_a_datasets_folds_are_a_run_with_scores_traces_and_figures(db, tmp_path):
    from dihedb.reports.fold_figures import distogram_figure, restarts_figure

    with pytest.raises(dihedb.DihedbError, match="fold --dataset"):
        distogram_figure(db)
    db.dataset("two", where="entry_id in ('1ubi', '1hel')", test_only=True, jobs=1)
    for path, name in ((UBIQUITIN, "1ubi_A"), (LYSOZYME, "1hel_A")):
        write_distogram(tmp_path / f"{name}.npz", true_distogram(path), chain(path).sequence)
    for _ in range(2):
        options = {"distogram": tmp_path, "output": tmp_path / "{id}.cif", "restarts": 22}
        scores = db.fold_dataset("two", **options, jobs=1)
    assert db.sql("select count(*) from folds").item() == 2  # the second run replaced the first

    compared = dihedb.compare(tmp_path / "1ubi_A.cif", UBIQUITIN, atom="CB", separation=12)
    for name in ("tm_score", "gdt_ts", "rmsd", "lddt"):
        assert scores[name][1] == pytest.approx(compared[name][0], abs=0.005)
    assert scores["dlddt"].to_list() == pytest.approx([0.755] * 2, abs=0.01)
    summary = db.sql("from fold_summary").row(0, named=True)
    assert (summary["chains"], summary["mirrored"], summary["right_fold"]) == (2, 0, 1)
    progress = db.sql("from fold_progress order by restarts")
    assert progress["mean_tm_score"][21] == pytest.approx(summary["mean_tm_score"], abs=1e-3)
    assert progress["mean_excess"].is_sorted(descending=True) and progress["mean_excess"][21] == 0
    angles = db.sql("from fold_angles join scores using (run_id, torsion, population)")
    assert len(angles) == 4 and np.allclose(angles["mae_after"], angles["mae"])
    assert angles["mae_before"].max() < 1 < angles["mae_after"].min()  # it was given true angles

    modal, true = (axes.images[0].get_array() for axes in distogram_figure(db).axes[:2])
    assert abs(modal - true)[(true > 3) & (true < 20)].max() < 0.4
    assert len(restarts_figure(db).axes[0].lines[0].get_xdata()) == 22


def test_the_control_folds_under_a_reference_state_of_the_database(cli, db):
    options = ["--split", "train", "--max-length", 100, "--limit", 1, "--restarts", 20, "-j", 1]
    options += ["--blur", 1, "--without", "steric", "--reference-from", "default", "--db", db.path]
    outcome = cli("fold", "--dataset", "default", *options)
    assert outcome.code == 0, outcome.err
    arm, tm_score = db.sql("select arm, tm_score from fold_scores").row(0)
    assert arm == "fold:blur=1,restarts=20,without=steric,reference=default,split=train"
    assert tm_score > 0.85


def test_folding_a_chain_that_the_bundled_networks_saw_is_flagged(db, monkeypatch, caplog):
    monkeypatch.setattr("dihedb.study.folds._predict", lambda *_: true_distogram(LYSOZYME))
    bundled = load_predictor("sequence")
    knowing = replace(bundled, network=replace(bundled.network, seen=["1dpx_A"]))  # a lysozyme
    monkeypatch.setattr("dihedb.study.fold_runs.load_predictor", lambda _: knowing)
    db.dataset("one", where="entry_id = '1hel'", test_only=True, jobs=1)
    scores = db.fold_dataset("one", restarts=1, jobs=1)
    assert scores["leaked_chains"].to_list() == [1] and "Leakage: 1 of 1" in caplog.text
