from xml.etree import ElementTree

import matplotlib
import numpy as np
import polars as pl
import pytest

import dihedb


def test_the_picture_is_numpys_histogram_whatever_turn_the_angles_are_given_in(empty_db):
    random = np.random.default_rng(1)
    phi, psi = random.vonmises([-1.1, 2.4], 3, (50_000, 2)).T * 180 / np.pi
    angles = pl.DataFrame({"PHI": phi % 360, "psi": psi})
    empty_db.sql("create table mine as from angles", write=True, angles=angles)
    query = "from mine union all values (null, 1), ('nan'::double, 1), (1, 'inf'::double); -- done"
    (axes,) = empty_db.ramachandran(query).axes
    expected, *_ = np.histogram2d(psi, phi, 180, [[-180, 180]] * 2)
    assert (axes.images[0].get_array().filled(0) == expected).all()
    assert axes.images[0].origin == "lower" and axes.get_title("left") == "50,000 residues"


def test_helix_and_sheet_lie_in_their_basins(db):
    figure = db.ramachandran("from backbone where ss != 'C'", by="ss")
    sheet, helix = (axes.collections[0].get_offsets()[-1].tolist() for axes in figure.axes)
    assert helix == pytest.approx([-63, -42], abs=8)
    assert sheet == pytest.approx([-120, 135], abs=25)


def test_users_text_is_drawn_as_written_and_their_settings_stay(empty_db, cli, tmp_path):
    before = dict(matplotlib.rcParams)
    query = "select 1 as phi, 2 as psi, '$\\nonsense{$ <b>' || chr(27) || '蛋' as \"a \"\"b\""
    arguments = ["--by", 'a "b', "--title", r"$\frac$", "-o", tmp_path / "x.svg"]
    assert cli("ramachandran", query, "--db", empty_db.path, *arguments).code == 0
    ElementTree.parse(tmp_path / "x.svg")
    assert r"$\frac$" in (tmp_path / "x.svg").read_text()
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("select phi, omega from backbone", {}, "no column psi, only phi, omega"),
        ("from backbone", {"by": "colour"}, "no column colour"),
        ("from backbone", {"by": "position"}, "over 24 values"),
        ("from backbone where false", {}, "nothing to draw"),
        ("from backbone", {"output": "x.jpg"}, ".png, .svg or .pdf"),
        ("select aa as phi, psi from backbone", {}, "Could not convert"),
        ("drop table entries", {}, "SELECT"),
    ],
)
def test_a_query_that_cannot_be_drawn_is_refused(db, query, options, message):
    with pytest.raises(dihedb.DihedbError, match=message):
        db.ramachandran(query, **options)


def test_a_notebook_is_given_the_picture(db):
    picture, _ = db.ramachandran()._repr_png_()
    assert picture.startswith(b"\x89PNG")
