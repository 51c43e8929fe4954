"""The same search by MMseqs2, whose k-mer prefilter grows more slowly with the number of chains."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from dihedb.errors import DihedbError
from dihedb.sequences.relatives import MAX_EXPECTED, Block, Hit, Library
from dihedb.sequences.tags import without_tags

BLOCK = 20_000  # queries a call: each call builds its index anew, and is what can be resumed
SENSITIVITY = 7.5  # the default of 5.7 misses enough to leak about 2% of test chains
HITS_PER_QUERY = 2000
SEQUENCES_PER_MINUTE = 1250  # of one core among 22,000; only for the note that it will be long


def find_hits(block: Block, library: Library, threads: int) -> list[Hit]:
    """Every significant alignment of one block that `mmseqs easy-search` finds."""
    if not shutil.which("mmseqs"):
        raise DihedbError(
            "--aligner mmseqs needs the program `mmseqs` on the PATH. Install mmseqs2 from your "
            "system's packages or conda-forge, or use --aligner pyopal."
        )
    records = [f">{i}\n{without_tags(s)}\n" for i, s in enumerate(library.sequences[: block.stop])]
    options = {
        "-s": SENSITIVITY,
        "-e": MAX_EXPECTED * block.others,
        "--max-seqs": HITS_PER_QUERY,
        "--alignment-mode": 3,  # counts identities, where the other modes estimate them
        "--dbtype": 1,
        "--format-output": "query,target,raw,fident,qcov,tcov",
        "--threads": threads,
        "-v": 1,
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "queries.fasta").write_text("".join(records[block.start :]))
        Path(folder, "targets.fasta").write_text("".join(records[: block.others]))
        command = ["mmseqs", "easy-search", "queries.fasta", "targets.fasta", "hits.tsv", "tmp"]
        command += [str(word) for option in options.items() for word in option]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            said = " ".join((done.stdout + done.stderr).split())[-300:]
            raise DihedbError(f"mmseqs failed: {said}\nMend that, or use --aligner pyopal.")
        return _read_hits(Path(folder, "hits.tsv"))


def _read_hits(path: Path) -> list[Hit]:
    """Each pair once, by its better direction."""
    best: dict[tuple[int, int], Hit] = {}
    with path.open() as lines:
        for line in lines:
            a, b, score, identity, coverage_a, coverage_b = map(float, line.split())
            hit = Hit(int(a), int(b), int(score), identity, coverage_a, coverage_b)
            pair = min(hit.a, hit.b), max(hit.a, hit.b)
            if a != b and (
                pair not in best or (hit.score, hit.a) > (best[pair].score, best[pair].a)
            ):
                best[pair] = hit
    return list(best.values())
