import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import dihedb
from dihedb.geometry.scores import global_scores, lddt
from tests.folding.cases import LYSOZYME, chain
from tests.validation import compare_tmscore as outside


@pytest.fixture
def alphas():
    return chain(LYSOZYME).atoms[:, 1]


@pytest.mark.parametrize("count", [1, 2, 3, 4, 20, 129])
@pytest.mark.parametrize("turn", [[0, 0, 0], [np.pi, 0, 0], [0, np.pi, 0], [1, -2, 0.5]])
def test_a_moved_copy_scores_perfectly(alphas, count, turn):
    scores = global_scores(Rotation.from_rotvec(turn).apply(alphas[:count]) + 900, alphas[:count])
    assert (scores.tm_score, scores.gdt_ts) == pytest.approx((1, 1), abs=1e-4)
    assert scores.rmsd < 1e-2


def test_rmsd_is_that_of_scipy_and_never_takes_a_reflection(alphas):
    random = np.random.default_rng(0)
    for model in (-alphas, alphas + random.normal(0, 3, alphas.shape), random.random((129, 3))):
        _, root = Rotation.align_vectors(alphas - alphas.mean(0), model - model.mean(0))
        assert global_scores(model, alphas).rmsd == pytest.approx(root / 129**0.5, rel=1e-4)


def test_missing_residues_count_against_the_model_but_not_against_the_reference(alphas):
    part = alphas.copy()
    part[43:] = np.nan
    lacking = global_scores(part, alphas)
    assert (lacking.tm_score, lacking.gdt_ts, lacking.coverage) == pytest.approx([1 / 3] * 3)
    assert global_scores(alphas, part).tm_score == pytest.approx(1)
    assert lddt(alphas, part) == 1 and 0 < lddt(part, alphas) < 1 / 3


def test_the_search_finds_the_half_that_has_not_moved(alphas):
    hinged = alphas.copy()
    hinged[70:] += 500
    assert global_scores(hinged, alphas).gdt_ts == pytest.approx(70 / 129)


def test_lddt_with_a_separation_is_biotites(alphas):
    structure = pytest.importorskip("biotite.structure")
    reference = structure.AtomArray(len(alphas))
    reference.coord = alphas
    reference.res_id = np.arange(len(alphas))
    model = (alphas + np.random.default_rng(0).normal(0, 1, alphas.shape)).astype(np.float32)
    for separation in (1, 12):
        expected = structure.lddt(
            reference, model, filter_function=lambda pairs, s=separation: np.ptp(pairs, axis=1) >= s
        )
        assert lddt(model, alphas, separation) == pytest.approx(expected, abs=1e-4)


@pytest.mark.skipif(not shutil.which("TMscore"), reason="needs Debian's tm-align")
@pytest.mark.parametrize("severity", [0.1, 0.4, 0.6, 0.8, 1.0])
def test_scores_are_those_of_tmscore_or_shown_to_be_higher(tmp_path, severity):
    sequence, atoms = chain(LYSOZYME).sequence, np.nan_to_num(chain(LYSOZYME).atoms)
    bent = outside.decoy(atoms, severity, np.random.default_rng(1))
    files = [
        outside.write(tmp_path / n, sequence, a) for n, a in [("m.pdb", bent), ("r.pdb", atoms)]
    ]
    tm_score, gdt_ts, rmsd = outside.tmscore(*files)
    ours = dihedb.compare(*files).row(0, named=True)
    assert (ours["tm_score"], ours["rmsd"]) == pytest.approx((tm_score, rmsd), abs=0.005)
    assert ours["gdt_ts"] > gdt_ts - 0.01
    shown = outside.shown_by_superposition(*files)
    assert shown == pytest.approx((ours["tm_score"], ours["gdt_ts"]), abs=1e-4)
