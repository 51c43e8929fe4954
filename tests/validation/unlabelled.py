"""Write the Swiss-Prot sequences that the bundled `sequence` network is distilled on.

    python tests/validation/unlabelled.py DATABASE DATASET PSQ OUTPUT.fasta [FASTA ...]

PSQ is dataset_201401/BPO/goasp.fasta.psq of Debian's metastudent-data: Swiss-Prot of January 2014
(UniProt Consortium, CC BY 4.0) in BLAST's format. One sequence of each cluster at 70% identity is
kept, unless MMseqs2 finds any part of it alike to a held-out chain of the dataset, to a chain of a
test-only dataset, or to a sequence in the FASTA files.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import dihedb
from dihedb.sequences.fasta import read_fasta

BLAST_LETTERS = b"-ABCDEFGHIKLMNPQRSTVWXYZU*OJ"
LENGTHS = range(40, 801)
HELD_OUT = """
    select distinct sequence from dataset_chains
    join (select dataset_id, test_only from datasets) using (dataset_id)
    where test_only or (dataset = ? and split <> 'train') order by all
"""


def write_fasta(path, sequences):
    Path(path).write_text("".join(f">{i}\n{s}\n" for i, s in enumerate(sequences)))


def mmseqs(folder, words):
    subprocess.run(["mmseqs", *words.split(), "-v", "1"], cwd=folder, check=True)


def main(database, dataset, psq, output, *others):
    letters = bytes.maketrans(bytes(range(len(BLAST_LETTERS))), BLAST_LETTERS)
    every = set(Path(psq).read_bytes().translate(letters).decode().split("-"))
    held_out = list(dihedb.open(database).sql(HELD_OUT, [dataset])["sequence"])
    held_out += [record.sequence for path in others for record in read_fasta(path)]
    with tempfile.TemporaryDirectory() as folder:
        write_fasta(f"{folder}/all.fasta", sorted(s for s in every if len(s) in LENGTHS))
        write_fasta(f"{folder}/held.fasta", held_out)
        mmseqs(folder, "easy-linclust all.fasta one tmp --min-seq-id 0.7 -c 0.8")
        mmseqs(
            folder,
            "easy-search held.fasta one_rep_seq.fasta hits tmp -s 7.5 -e 0.01 --max-seqs 5000 "
            "--format-output target",
        )
        alike = set(Path(folder, "hits").read_text().split())
        distinct = read_fasta(Path(folder, "one_rep_seq.fasta"))
    kept = [sequence for name, sequence in distinct if name not in alike]
    write_fasta(output, kept)
    print(f"Kept {len(kept):,} of {len(distinct):,}, with {sum(map(len, kept)):,} residues.")


if __name__ == "__main__":
    main(*sys.argv[1:])
