"""Files that are whole but hold odd things, or too much: a sound result or a clear error.

Damaged bytes are in tests/test_damaged_input.py.
"""

import gzip
import json
import os
import random
import resource
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import dihedb
from dihedb import DihedbError
from dihedb.folding.distogram_files import read_distogram
from dihedb.models.model import Model
from dihedb.models.network import network_for
from dihedb.models.settings import Settings
from tests.folding.cases import UBIQUITIN, chain, true_distogram

ROUNDS = 60
LENGTH = 16
NUMBERS = [np.nan, np.inf, -np.inf, -1, 0, 1e-40, 1, 1e30]


def odd(array, rng):
    """The array with another shape, type or scale, or with one odd number."""
    array = np.array(array, ndmin=1)
    if array.dtype.kind == "f" and rng.random() < 0.6:
        if rng.random() < 0.4:
            return array * rng.choice([*NUMBERS, 0.1, 10, 100])
        array.flat[rng.choice([0, -1, rng.randrange(array.size)])] = rng.choice(NUMBERS)
        return array
    changes = [array[:0], array[:1], array[1:], array[..., 1:], array[None], array.T, array.flat[0]]
    kinds = ["i1", "?", "f2", ">f8"] if array.dtype.kind == "f" else ["S"]
    return rng.choice([*changes, *map(array.astype, kinds)])


def outcomes(attempt, seed):
    rng, refused = random.Random(seed), 0
    for _ in range(ROUNDS):
        try:
            attempt(rng)
        except DihedbError:
            refused += 1
    return refused


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("format", ["own", "trrosetta"])
def test_odd_arrays_give_a_finite_fold_or_a_clear_error(tmp_path, format):
    sequence, whole = chain(UBIQUITIN).sequence[:LENGTH], true_distogram(UBIQUITIN)
    good = {"dist": np.full((LENGTH, LENGTH, 37), 1 / 37)}
    if format == "own":
        good = {"probabilities": whole.probabilities[:LENGTH, :LENGTH], "edges": whole.edges}
        good |= {"torsions": whole.torsions[:LENGTH], "neff": 1.5, "sequence": sequence}

    def attempt(rng):
        name = rng.choice(sorted(good))
        np.savez(tmp_path / "x.npz", **good | {name: odd(good[name], rng)})
        (fold,) = dihedb.fold(sequence, distogram=tmp_path / "x.npz", restarts=1, jobs=1)
        assert np.isfinite([fold.potential, fold.atoms.sum(), fold.confidence.sum()]).all(), name
        dlddt = dihedb.compare(tmp_path / "x.npz", UBIQUITIN, sequence=sequence)["dlddt"].item()
        assert 0 <= dlddt <= 1, name

    assert 0 < outcomes(attempt, format) < ROUNDS


def test_a_model_with_odd_atoms_gets_scores_in_range_or_a_clear_error(tmp_path):
    text = gzip.decompress(UBIQUITIN.read_bytes()).decode()
    atoms = [line for line in text.splitlines() if line.startswith("ATOM")]

    def attempt(rng):
        start = rng.randrange(len(atoms))
        lines = atoms[start : start + rng.choice([2, 20, 150, 600])]
        number = f"{rng.choice([0, 9999, -999, 'nan', 'inf', '1e30']):>8}"
        for k in rng.sample(range(len(lines)), rng.choice([0, 1, len(lines)])):
            lines[k] = lines[k][:30] + number * 3 + lines[k][54:]
        (path := tmp_path / "model.pdb").write_text("\n".join(lines))
        pair = rng.sample([path, UBIQUITIN], 2)
        row = dihedb.compare(*pair, atom=rng.choice(["CA", "CB", "backbone"])).row(0, named=True)
        assert 0 <= row["tm_score"] <= 1 and 0 <= row["gdt_ts"] <= 1, (number, row)
        assert 0 <= row["rmsd"] < np.inf and 0 <= (row["lddt"] or 0) <= 1, (number, row)

    assert 0 < outcomes(attempt, 0) < ROUNDS


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_runs_odd_weights_are_finite_or_refused():
    good = network_for(Settings()).initial(np.random.default_rng(0))

    def attempt(rng):
        weights, settings = dict(good), vars(Settings()).copy()
        if rng.random() < 0.5:
            name = rng.choice(sorted(weights))
            weights[name] = np.ascontiguousarray(odd(weights[name], rng))
        else:
            settings[rng.choice([*settings, "other"])] = rng.choice([*NUMBERS, None, "x", [], {}])
        blob = safetensors.numpy.save(weights, {"settings": json.dumps(settings)})
        model = Model.from_bytes(blob[: rng.choice([None, None, rng.randrange(len(blob))])])
        assert all(np.isfinite(array).all() for array in model.weights.values())

    assert 0 < outcomes(attempt, 0) < ROUNDS


def test_a_pickle_in_an_npz_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.savez(tmp_path / "x.npz", dist=np.array([Trap()], object))
    with pytest.raises(DihedbError, match="plain array"):
        read_distogram(tmp_path / "x.npz")
    assert not (tmp_path / "sprung").exists()
    np.load(tmp_path / "x.npz", allow_pickle=True)["dist"]
    assert (tmp_path / "sprung").exists()


@pytest.mark.parametrize("header", [b"{'descr': (", b"{[]: 1}", b"  1\n 2"])
def test_an_array_with_a_foreign_header_is_a_message(tmp_path, header):
    with zipfile.ZipFile(tmp_path / "x.npz", "w") as archive:
        archive.writestr("dist.npy", b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header)
    with pytest.raises(DihedbError, match="damaged"):
        read_distogram(tmp_path / "x.npz")


REFUSALS = """
import sys, pathlib, dihedb
from dihedb.sequences.msa import read_alignment
for path in map(pathlib.Path, sys.argv[1:]):
    try:
        if ".a3m" in path.name:
            read_alignment(path, "MKTAYIAKQR")
        elif ".fasta" in path.name:
            dihedb.fold(path)
        else:
            dihedb.fold("MKTAYIAKQR", distogram=path)
    except dihedb.DihedbError as error:
        print(error)
"""


def test_input_past_a_limit_is_refused_in_bounded_memory_and_time(tmp_path):
    def repeated(text, times):
        return gzip.compress(text * (2**22 // len(text))) * times  # of 4 MB

    cases = {
        "deep.a3m.gz": (repeated(b">a\nMKTAYIAKQR\n", 25), "more than 50,000 rows"),
        "wide.a3m.gz": (repeated(b"K", 2000), "over 512 MB"),
        "blank.rr.gz": (repeated(b"\n", 2000), "too large for 1,000 residues"),
        "long.rr.gz": (repeated(b"1 1001 1 1" + b" 0" * 9 + b"\n", 30), "1,001 residues"),
        "titin.fasta": (b">titin\n" + b"MKTAY" * 7000, "35,000 residues"),
    }
    for name, (data, _) in cases.items():
        (tmp_path / name).write_bytes(data)
    with (
        zipfile.ZipFile(tmp_path / "fine.npz", "w") as archive,
        archive.open("dist.npy", "w") as member,
    ):
        claim = {"descr": "|u1", "fortran_order": False, "shape": (1000, 1000, 500)}
        np.lib.format.write_array_header_1_0(member, claim)
    cases["fine.npz"] = (None, "too large for a distogram")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**29,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20,) * 2)

    command = [sys.executable, "-c", REFUSALS, *cases]
    options = {"cwd": tmp_path, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}}
    printed = subprocess.check_output(command, text=True, preexec_fn=cap, **options)
    for line, (_, message) in zip(printed.splitlines(), cases.values(), strict=True):
        assert message in line
