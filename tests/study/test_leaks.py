from dihedb.sequences.fasta import Record
from dihedb.sequences.sketches import sketch
from dihedb.study.leaks import seen_by


def test_a_shared_peptide_is_a_leak_only_while_no_alignment_can_tell(db):
    lysozyme, ubiquitin = (
        db.sql("select sequence from chains where entry_id = ?", [entry]).item()
        for entry in ("1hel", "1ubi")
    )
    motif = lysozyme[40:49]
    records = [Record("motif", ubiquitin + motif), Record("mutant", lysozyme.replace("K", "R"))]
    assert seen_by(db, ["1hel_A"], sketch([motif]), records, jobs=1) == ["mutant"]
    assert seen_by(db, ["9xyz_A"], sketch([motif]), records, jobs=1) == ["motif", "mutant"]
