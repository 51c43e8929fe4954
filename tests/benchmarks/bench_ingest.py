"""A whole ingest beside a bare gemmi read, biotite, and Biopython with mkdssp, in CPU seconds.

python -m tests.benchmarks.bench_ingest FOLDER [--peers N]
"""

import argparse
import gzip
import random
import resource
import shutil
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import gemmi

from tests.benchmarks.measuring import dihedb_command, measure


def cpu_seconds(function, files):
    def used():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = used()
    for path in files:
        function(path)
    return used() - start


def read_with_gemmi(path):
    gemmi.read_structure(str(path))


def measure_with_biotite(path):
    import biotite.structure as struc

    from tests.references import biotite_atoms

    atoms = biotite_atoms(path)
    struc.dihedral_backbone(atoms)
    struc.sasa(atoms, point_number=100, vdw_radii="Single")


def measure_with_biopython_and_mkdssp(path):
    from Bio.PDB import PDBParser, PPBuilder

    with tempfile.NamedTemporaryFile(suffix=".pdb") as plain:
        plain.write(gzip.decompress(path.read_bytes()))
        plain.flush()
        for peptide in PPBuilder().build_peptides(
            PDBParser(QUIET=True).get_structure("", plain.name)
        ):
            peptide.get_phi_psi_list()
        subprocess.run(["mkdssp", "--output-format", "dssp", plain.name], capture_output=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", type=int, default=0, help="PDB files to give the slow peers")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    files = sorted(options.folder.iterdir())
    with tempfile.TemporaryDirectory() as scratch:

        def ingest(name, *paths, cores=None):
            return measure(dihedb_command("ingest", *paths, "--db", f"{scratch}/{name}"), cores)

        ingest("warm-up", *files[:20])
        # gemmi is timed before, between and after, because a shared host's speed drifts.
        runs, reads = {}, [cpu_seconds(read_with_gemmi, files)]
        for cores, (name, label) in enumerate({"one": "one core", "two": "two cores"}.items(), 1):
            runs[f"ingest, {label}"] = ingest(name, options.folder, cores=cores)
            reads.append(cpu_seconds(read_with_gemmi, files))
        bare = sum(reads) / len(reads)
        runs["again, unchanged"] = ingest("two", options.folder, cores=2)
        extra = shutil.copy(files[0], scratch)
        runs["one more file"] = ingest("two", extra, "--ids-from-paths", cores=2)
        size = Path(scratch, "two").stat().st_size

    print(f"{len(files):,} files, {size / 1e6:.0f} MB of database\n")
    print("| Job | Seconds | CPU ms an entry | × gemmi's read | Peak MB |\n|---|--:|--:|--:|--:|")
    print(f"| `gemmi.read_structure` | {bare:.1f} | {1000 * bare / len(files):.2f} | 1 | |")
    for name, run in runs.items():
        each = 1000 * run.cpu / len(files)
        print(
            f"| {name} | {run.wall:.2f} | {each:.2f} | {run.cpu / bare:.2f} | {run.peak_mb:.0f} |"
        )
    some = random.Random(1).sample(files, options.peers)
    peers = {
        "biotite": measure_with_biotite,
        "Biopython + mkdssp": measure_with_biopython_and_mkdssp,
    }
    for name, peer in peers.items() if some else ():
        peer(some[0])
        ratio = cpu_seconds(peer, some) / cpu_seconds(read_with_gemmi, some)
        print(f"| {name} | | {1000 * ratio * bare / len(files):.0f} | {ratio:.0f} | |")


if __name__ == "__main__":
    main()
