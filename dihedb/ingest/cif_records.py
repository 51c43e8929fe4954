"""The categories of an mmCIF file that describe the experiment, molecules, helices and sheets."""

import datetime

import gemmi

from dihedb.ingest.records import (
    Address,
    Molecule,
    Records,
    Registration,
    Span,
    author,
    ec_numbers,
    number,
)

Row = dict[str, str | None]


def read_cif_records(block: gemmi.cif.Block) -> Records:
    def first(*tags: str) -> str | None:
        return next((value for tag in tags for value in _values(block, tag)), None)

    refinements = _rows(block, "_refine.", "pdbx_refine_id", "ls_d_res_high", "ls_R_factor_R_free")
    refinements.sort(key=lambda row: "X-RAY" not in (row["pdbx_refine_id"] or ""))
    refined = refinements[0] if refinements else {}
    title = first("_struct.title")
    # ModelCIF, the format of predicted models, has these categories and no method.
    computed = _values(block, "_ma_model_list.ordinal_id") + _values(block, "_ma_qa_metric.id")
    sources = ("_software.name", "_ma_qa_metric.type", "_ma_qa_metric.name", "_entry.id")
    records = Records(
        entry_id=first("_entry.id"),
        method="; ".join(_values(block, "_exptl.method")).upper()
        or ("THEORETICAL MODEL" if computed else None),
        title=title,
        resolution=number(refined.get("ls_d_res_high"))
        or number(first("_em_3d_reconstruction.resolution", "_reflns.d_resolution_high")),
        r_free=number(refined.get("ls_R_factor_R_free")),
        temperature=number(
            first("_diffrn.ambient_temp", "_pdbx_nmr_exptl_sample_conditions.temperature")
        ),
        ph=number(
            first("_exptl_crystal_grow.pH", "_em_buffer.pH", "_pdbx_nmr_exptl_sample_conditions.pH")
        ),
        authors=[author(name) for name in _values(block, "_audit_author.name")],
        deposition_date=_date(
            first(
                "_pdbx_database_status.recvd_initial_deposition_date",
                "_database_PDB_rev.date_original",
            )
        ),
        release_date=_date(
            first("_pdbx_audit_revision_history.revision_date", "_database_PDB_rev.date")
        ),
        provenance=" ".join(
            [title or "", *(v for t in sources for v in _values(block, t))]
        ).upper(),
        molecules=_molecules(block),
        spans=_conformations(block),
    )
    _read_sheets(block, records)
    return records


def _text(value: str) -> str | None:
    return " ".join(gemmi.cif.as_string(value).split()) or None


def _values(block: gemmi.cif.Block, tag: str) -> list[str]:
    return [text for value in block.find_values(tag) if (text := _text(value))]


def _rows(block: gemmi.cif.Block, category: str, *names: str) -> list[Row]:
    """A category's rows, with None for what is absent or unknown."""
    columns = [list(map(_text, block.find_values(category + name))) for name in names]
    count = max(map(len, columns))
    filled = [column if len(column) == count else [None] * count for column in columns]
    return [dict(zip(names, values, strict=True)) for values in zip(*filled, strict=True)]


def _date(text: str | None) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(text or "")
    except ValueError:
        return None


def _molecules(block: gemmi.cif.Block) -> dict[str, Molecule]:
    molecules = {
        row["id"]: Molecule(row["id"], row["pdbx_description"], ec_numbers(row["pdbx_ec"]))
        for row in _rows(block, "_entity.", "id", "pdbx_description", "pdbx_ec")
        if row["id"]
    }
    for row in _rows(block, "_struct_ref.", "entity_id", "db_name", "pdbx_db_accession"):
        if row["db_name"] == "UNP" and (molecule := molecules.get(row["entity_id"] or "")):
            molecule.uniprot = molecule.uniprot or row["pdbx_db_accession"]
    return molecules


def _address_items(prefix: str, icode: str) -> tuple[str, ...]:
    ids = ("auth_asym_id", "auth_seq_id", "label_asym_id", "label_seq_id")
    return (*(prefix + name for name in ids), icode)


_BEGIN = _address_items("beg_", "pdbx_beg_PDB_ins_code")
_END = _address_items("end_", "pdbx_end_PDB_ins_code")
_ANCHOR_1 = _address_items("range_1_", "range_1_PDB_ins_code")
_ANCHOR_2 = _address_items("range_2_", "range_2_PDB_ins_code")


def _address(row: Row, items: tuple[str, ...]) -> Address | None:
    chain, seq, label_chain, label_seq, icode = map(row.get, items)
    try:
        if seq and (chain or not label_seq):
            return Address(chain or "", int(seq), icode or "")
        return Address(label_chain or "", int(label_seq or ""), "", by_label=True)
    except ValueError:
        return None


def _span(label: str, row: Row) -> Span | None:
    start, end = _address(row, _BEGIN), _address(row, _END)
    return Span(label, start, end) if start and end else None


def _conformations(block: gemmi.cif.Block) -> list[Span]:
    """Helices, and the strands that DSSP writes here. Its turns, bends and polyproline are coil."""
    spans = []
    for row in _rows(block, "_struct_conf.", "conf_type_id", *_BEGIN, *_END):
        kind = (row["conf_type_id"] or "").upper()
        helix = kind.startswith("HELX") and "_PP_" not in kind
        if (helix or kind == "STRN") and (span := _span("H" if helix else "E", row)):
            spans.append(span)
    return spans


def _read_sheets(block: gemmi.cif.Block, records: Records) -> None:
    strands = {}
    for row in _rows(block, "_struct_sheet_range.", "sheet_id", "id", *_BEGIN, *_END):
        if span := _span("E", row):
            records.spans.append(span)  # each one, since an assembly's copies may repeat the ids
            strands[row["sheet_id"], row["id"]] = span
    pair = ("sheet_id", "range_id_1", "range_id_2")
    senses = {
        tuple(map(row.get, pair)): row["sense"]
        for row in _rows(block, "_struct_sheet_order.", *pair, "sense")
    }
    for row in _rows(block, "_pdbx_struct_sheet_hbond.", *pair, *_ANCHOR_1, *_ANCHOR_2):
        sheet, one, two = key = tuple(map(row.get, pair))
        strand, other_strand = strands.get((sheet, two)), strands.get((sheet, one))
        anchor, other = _address(row, _ANCHOR_2), _address(row, _ANCHOR_1)
        if strand and other_strand and anchor and other:
            sense = senses.get(key)
            parallel = sense.lower() == "parallel" if sense else None
            bond = Registration(strand, anchor, other_strand, other, parallel)
            records.registrations.append(bond)
