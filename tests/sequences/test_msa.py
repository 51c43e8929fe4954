import gzip

import numpy as np
import pytest

from dihedb.errors import DihedbError
from dihedb.sequences import msa
from dihedb.sequences.alphabet import encode

QUERY = "MQIFVKTLTG"
ROWS = [QUERY, "MQLF--TLSG", "-EIYVRXITG"]
FORMS = {
    "a3m": ">q\nMQIFVKTLTG\n>a\nMQLaaF--TLSG\n>b\n-EIYVRXITGkk\n",
    "mmseqs2": "#10\t1\n>101\nMQIFVKTLTG\n>a\t50\nMQLaaF--TLSG\n>a\t40\n-EIYVRXITG\n\0",
    "hhsuite": ">ss_pred\nCEEEEECCCC\n>ss_conf\n9876543210\n"
    ">q\nMQIFVKTLTG\n>a\nMQLaF--TLSG\n>b\n-EIYVRXITG",
    "a2m": ">q\nMQI..FVKTLTG\n>a\nMQLaaF--TLSG\n>b\n-EI..YVRXITG\n",
    "wrapped": ">q\nMQI--F\nVKTLTG\n\n>a\nMQLAAF\n--TLSG\n>b\n-EI--Y\nVRBITG\n",
    "lower case": ">q\nmqi--fvktltg\n>a\nmqlaaf--tlsg\n>b\n-ei--yvrxitg\n",
    "query second": ">a\nMQLAAF--TLSG\n>q\nMQI--FVKTLTG\n>b\n-EI--YVRXITG\n",
    "stockholm": "# STOCKHOLM 1.0\n#=GF ID x\n\nq/1-10 MQI..F\na MQLaaF\n#=GR a PP 999999\n"
    "b -EI..Y\n\nq/1-10 VKTLTG\na --TLSG\nb VRXITG\n#=GC RF xxxxxx\n//\n",
    "bare stockholm": "q  MQIFVKTLTG\na  MQLF--TLSG\nb  -EIYVRXITG\n//\n",
    "lines": "\n".join(ROWS),
    "windows": "\ufeff" + "\r\n".join(ROWS) + "\r\n\r\n",
}


def read(tmp_path, text, sequence=QUERY):
    (tmp_path / "a.txt").write_bytes(text.encode())
    return msa.read_alignment(tmp_path / "a.txt", sequence)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(tmp_path, form):
    assert read(tmp_path, FORMS[form]).tolist() == [encode(row).tolist() for row in ROWS]


def test_a_gzipped_file_is_read(tmp_path):
    (tmp_path / "a.a3m.gz").write_bytes(gzip.compress(FORMS["a3m"].encode()))
    assert msa.read_alignment(tmp_path / "a.a3m.gz", QUERY).shape == (3, 10)


def test_a_domain_takes_its_own_columns(tmp_path):
    rows = read(tmp_path, FORMS["wrapped"], QUERY[2:8])
    assert rows.tolist() == [encode(row[2:8]).tolist() for row in ROWS]


def test_a_missing_query_is_added_only_if_the_rows_resemble_it(tmp_path):
    ubiquitin = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQ"
    mutant = ubiquitin.replace("K", "R")
    rows = read(tmp_path, ubiquitin, mutant)
    assert rows.tolist() == [encode(mutant).tolist(), encode(ubiquitin).tolist()]
    with pytest.raises(DihedbError, match="made for this sequence"):
        read(tmp_path, ubiquitin, ubiquitin[::-1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">q\nMQIFVKTLTG\n>short one\nMQLF\n", r"row 'short' \(line 3\) has 4 columns"),
        ("MQIFVKTLTG\nMQIFVKTLTG\nMQIFVKTLTGG\n", "line 3 has 11 columns"),
        (">q\nMQIFVKTLTG\n>a\nMQIFV7TLTG\n", "'7'"),
        (">q\n", "made for this sequence"),
        ("CLUSTAL W\n\nq MQIFVKTLTG\n", "Clustal"),
        ("\n\n", "empty"),
        ((QUERY + "\n") * (msa.MAX_DEPTH + 1), "more than 50,000 rows"),
    ],
    ids=range(7),
)
def test_a_bad_alignment_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(DihedbError, match=message):
        read(tmp_path, text)


def test_neff_discounts_rows_at_62_percent_identity_and_divides_by_length():
    rows = np.zeros((2, 100), np.uint8)
    rows[1, 62:] = 1
    assert msa.neff(rows) == pytest.approx(1 / 100)
    rows[1, 61] = 1
    assert msa.neff(rows) == pytest.approx(2 / 100)


def test_row_weights_agree_with_a_direct_count():
    rows = np.random.default_rng(0).integers(0, 2, (200, 37), np.uint8)
    similar = (rows[:, None] == rows).mean(-1) >= 0.62
    assert msa.row_weights(rows) == pytest.approx(1 / similar.sum(1))
