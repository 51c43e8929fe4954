"""File names and entry ids."""

import os
import re

# What a structure file's name may end in. A PDB-format assembly is .pdb1, .pdb2 and so on.
STRUCTURE_SUFFIX = re.compile(r"\.(pdb\d*|ent|cif|mmcif|pdbx)(\.txt)?(\.gz)?$", re.I)

_PLACEHOLDER = re.compile(r"x+|0+|\W*|none|null|unkn?(own)?|unnamed|default|model|structure|string")


def as_text(path: str) -> str:
    """Valid UTF-8, which a file's name need not be."""
    return os.fsencode(path).decode(errors="backslashreplace")


def without_suffix(name: str) -> str:
    stem = STRUCTURE_SUFFIX.sub("", name)
    return stem if stem and stem != name else re.sub(r"(?<=.)(\.\w+)?(\.gz)?$", "", name)


def normal_id(text: str) -> str:
    """Lower case, and 1abc for pdb_00001abc, which is the same entry."""
    return re.sub(r"^pdb_0000(?=\d\w{3}$)", "", text.lower())


def entry_id(claimed: str | None, file_name: str) -> str:
    """The file's own id, or its stem if it has none or only a program's placeholder."""
    own = (claimed or "").lower()
    return normal_id(without_suffix(file_name) if _PLACEHOLDER.fullmatch(own) else own)
