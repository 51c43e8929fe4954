"""Ten times a folder of gzipped PDB files: python -m tests.benchmarks.enlarge FOLDER LARGER

Half of each entry's ten are copies under other ids. The rest swap residue types for one another,
which makes unrelated sequences while keeping the shape of each family.
"""

import re
import sys
from pathlib import Path

import deflate
import numpy as np

NAMES = b"ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL".split()
CODES = np.array(NAMES, "S3")
# Types about equally common. Made common, a rare one would align unrelated chains by chance.
RINGS = [b"LEU ALA GLY VAL GLU SER", b"LYS ASP ILE THR ARG PRO", b"ASN GLN PHE TYR HIS MET"]


def swapped(text, turn):
    rings = [ring.split() for ring in RINGS]
    names = {name: ring[k - turn] for ring in rings for k, name in enumerate(ring)}
    new = [names.get(name, name) for name in NAMES]
    start = text.index(b"\nATOM  ") + 1
    header = re.sub(
        rb"\nSEQRES.*",
        lambda line: b" ".join(names.get(w, w) for w in line[0].split(b" ")),
        text[:start],
    )
    atoms = np.frombuffer(text, np.uint8, offset=start).copy()
    places = np.r_[0, np.flatnonzero(atoms[:-21] == ord("\n")) + 1][:, None] + np.arange(17, 20)
    old = atoms[places].view("S3")[:, 0]
    index = np.searchsorted(CODES, old) % len(CODES)
    renamed = np.where(CODES[index] == old, np.array(new, "S3")[index], old)
    atoms[places] = renamed.view(np.uint8).reshape(-1, 3)
    return header + atoms.tobytes()


def main(folder, larger):
    Path(larger).mkdir(exist_ok=True)
    for path in sorted(Path(folder).glob("*.gz")):
        text = bytes(deflate.gzip_decompress(path.read_bytes()))
        nameless = text[:62] + b"XXXX" + text[66:]  # so that the file's stem is its id
        for variant in range(5):
            data = deflate.gzip_compress(swapped(nameless, variant) if variant else nameless, 2)
            first = Path(larger, f"{variant}a{path.name}")
            first.write_bytes(data)
            Path(larger, f"{variant}b{path.name}").hardlink_to(first)


if __name__ == "__main__":
    main(*sys.argv[1:])
