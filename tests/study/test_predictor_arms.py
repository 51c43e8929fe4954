import numpy as np
import polars as pl
import pytest

import dihedb
from dihedb.errors import DihedbError
from dihedb.geometry.circular import distance

pytestmark = pytest.mark.extras
pytest.importorskip("torch")

from dihedb.deep.checkpoints import checkpoint_folder  # noqa: E402
from dihedb.deep.distillation import Labeller  # noqa: E402
from dihedb.deep.embeddings import Embedder  # noqa: E402
from dihedb.study import predictor_training, window_training  # noqa: E402
from dihedb.study.benchmarking import benchmark  # noqa: E402
from dihedb.study.predictors import load_predictor  # noqa: E402

TINY = "facebook/esm2_t6_8M_UR50D"
HAIRPIN = "GEWTWDDATKTWTWTE"
QUICK = {"width": 16, "blocks": 1, "epochs": 2}


@pytest.fixture
def small(db, tmp_path, monkeypatch):
    monkeypatch.setenv("DIHEDB_CACHE", str(tmp_path / "cache"))
    try:
        checkpoint_folder(TINY)
    except DihedbError as error:
        pytest.skip(str(error))
    db.dataset("small", where="length between 40 and 150", jobs=1)
    return db


@pytest.mark.parametrize("arm", ["sequence", "esm"])
def test_a_retrained_predictor_repeats_its_stored_predictions(small, arm):
    settings = QUICK | {"teacher" if arm == "sequence" else "backbone": TINY}
    small.train(arm, dataset="small", seeds=1, settings=settings, jobs=1)
    stored = small.sql(
        "select run_id, id, position, predicted, expected_error from predictions "
        "join runs using (run_id) join dataset_chains using (dataset_id, entry_id, chain_id) "
        "where arm like ? and predictions.torsion = 'psi'",
        [f"{arm}:%"],
    )
    sequences = dict(small.sql("select id, sequence from dataset_chains").iter_rows())
    rows = dihedb.predict(sequences, stored["run_id"][0], db=str(small.path), jobs=1)
    both = stored.join(rows, on=["id", "position"])
    assert len(both) == len(stored) > 50
    assert np.median(distance(both["predicted"], both["psi"])) < 0.1
    assert both["expected_error"].to_numpy() == pytest.approx(both["psi_error"], abs=0.2)
    held_out = set(small.sql("select id from dataset_chains where split = 'test'")["id"])
    assert set(rows.filter(pl.col("seen").is_null())["id"]) == held_out

    predictor = load_predictor(stored["run_id"][0], small)
    assert set(benchmark(small, predictor, "small", jobs=1)["leaked_chains"]) == {0}


def test_drawn_labels_follow_the_teachers_distributions_and_are_cached(small):
    teacher = tiny_teacher(small).network
    embedder = Embedder(TINY)
    labels = np.stack(list(Labeller(teacher, embedder, lambda: False).labels([HAIRPIN] * 400)))
    said = teacher.decoder.columns(teacher.outputs(embedder.embed([HAIRPIN])))
    assert (labels[..., 3] == 0).mean(0) == pytest.approx(said["p_helix"], abs=0.1)
    assert labels[..., 4].mean(0) == pytest.approx(said["rsa"], abs=0.02)
    for i, torsion in enumerate(("phi", "psi")):
        spread = distance(labels[..., i], said[torsion]).mean()
        assert spread == pytest.approx(said[f"{torsion}_error"].mean(), rel=0.1)
    stopped = Labeller(teacher, embedder, lambda: True)
    assert np.array_equal(np.stack(list(stopped.labels([HAIRPIN] * 400))), labels)


def tiny_teacher(db):
    settings = QUICK | {"backbone": TINY, "epochs": 10, "learning_rate": 0.03, "batch": 256}
    db.train("esm", dataset="small", seeds=1, settings=settings, jobs=1)
    return load_predictor(db.sql("select max(run_id) from runs").item(), db)


def test_distilling_never_sees_a_relative_of_a_held_out_chain(small, tmp_path, monkeypatch):
    (tmp_path / "teacher.safetensors").write_bytes(tiny_teacher(small).network.to_bytes())
    held_out = small.sql("select sequence from dataset_chains where split <> 'train'")["sequence"]
    mutants = ["".join(aa if i % 4 else "A" for i, aa in enumerate(s)) for s in held_out]
    long = HAIRPIN * 70
    (tmp_path / "more.fasta").write_text("".join(f">{s}\n{s}\n" for s in [*mutants, HAIRPIN, long]))
    labelled, labels = [], Labeller.labels
    monkeypatch.setattr(Labeller, "labels", lambda own, s: labelled.extend(s) or labels(own, s))
    files = {"unlabelled": tmp_path / "more.fasta", "labeller": tmp_path / "teacher.safetensors"}
    settings = QUICK | files | {"mutated": 0, "unlabelled_epochs": 1}
    errors = small.train("sequence", dataset="small", seeds=1, settings=settings, jobs=1)
    assert sorted(labelled, key=len) == [HAIRPIN, long[1022:], long[:1022]]
    assert errors["arm"].str.starts_with("sequence:").sum() == 2


def test_the_window_arms_score_the_same_residues(small):
    settings = QUICK | {"backbone": TINY, "residues": 200}
    arms = ["esm-window-8", "esm-window-32", "esm-window-all"]
    small.train(arms, dataset="small", seeds=1, settings=settings, jobs=1)
    scored = small.sql(
        "select list((entry_id, chain_id, position) order by entry_id, chain_id, position) as rows "
        "from predictions join runs using (run_id) "
        "where arm like 'esm-window%' and predictions.torsion = 'psi' group by run_id"
    )["rows"].to_list()
    assert len(scored) == 3
    assert 20 < len(scored[0]) <= 80  # the share of validation and test, or all that they have
    assert scored[0] == scored[1] == scored[2]


@pytest.mark.parametrize("radius", [8, 32])
def test_a_window_never_reaches_past_its_radius(radius):
    sequence = "".join(map(chr, range(200)))  # each letter is its own index
    positions = [1, 2, 3, 4, 101, 102, 103, 104, 197, 198, 199, 200]
    chain = predictor_training.Chain(
        "", sequence, "test", pl.DataFrame({"position": positions}), None
    )
    served = []
    for peptide, start, stop in window_training._windows(chain, radius):
        for index in map(ord, peptide[start:stop]):
            served.append(index + 1)
            assert radius - 3 <= max(index - ord(peptide[0]), ord(peptide[-1]) - index) <= radius
    assert served == positions


def test_a_setting_out_of_range_is_refused_before_training(db):
    with pytest.raises(DihedbError, match="dropout cannot be 1"):
        db.train("sequence", settings={"dropout": 1.0})


def test_cached_only_embeds_nothing_and_says_when_nothing_is_cached(small):
    settings = QUICK | {"backbone": TINY, "cached_only": True}
    with pytest.raises(DihedbError, match="no train chains are left"):
        small.train("esm", dataset="small", seeds=1, settings=settings, jobs=1)


def test_the_bundled_head_refuses_a_backbone_of_another_size(small):
    with pytest.raises(DihedbError, match="another size"):
        dihedb.predict("MKVLAAGIW", "esm", backbone=str(checkpoint_folder(TINY)))
