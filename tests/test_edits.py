import json

import numpy as np
import pytest
from conftest import rows_in
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from shapes import masks, rod, star, stroke, three_rods

import midrib
from midrib.skeleton.document import SkeletonDocument

RODS = midrib.skeletonize(three_rods() > 0)
BROKEN = stroke([(20, 10), (20, 50)], 6, (60, 130)) | stroke([(20, 66), (20, 120)], 6, (60, 130))


def lengths(parts):
    return {each.number: each.length for each in parts}


def reloaded(skeleton):
    return midrib.Skeleton._of_document(SkeletonDocument.model_validate_json(skeleton.to_json()))


def test_without_leaves_the_rest_their_numbers():
    assert lengths(RODS.without(objects=[2]).objects) == dict.fromkeys(
        (1, 3), RODS.objects[0].length
    )
    whole = midrib.skeletonize(star())
    arm = max(whole.branches, key=lambda each: each.length)
    less = whole.without(branches=[arm.number])
    assert less.objects[0].ends == 4
    assert less.objects[0].area == pytest.approx(0.8 * whole.objects[0].area, rel=0.06)
    assert len(lengths(less.branches).items() & lengths(whole.branches).items()) >= 3


def test_a_cut_gives_two_objects_that_add_up_and_a_join_mends_it():
    cut = RODS.cut((52, 45))
    assert [each.number for each in cut.objects] == [1, 2, 3, 4]
    assert [cut.objects[k].tip_to_tip_length for k in (1, 3)] == pytest.approx([60, 30], abs=1.5)
    assert cut.objects[1].area + cut.objects[3].area == pytest.approx(
        RODS.objects[1].area, rel=0.02
    )
    assert lengths(cut.join((50, 44), (50, 47)).objects) == pytest.approx(lengths(RODS.objects))


def test_a_join_between_flanks_makes_two_junctions():
    joined, other = RODS.join((20, 60), (50, 60)).objects
    assert (joined.number, joined.junctions, other.number) == (1, 2, 3)
    assert joined.length == pytest.approx(2 * other.length + 30, abs=1)


@pytest.mark.parametrize("kind", ["box", "mask", "polygon"])
def test_within_a_region(run, tmp_path, kind):
    Image.fromarray(three_rods()).save(tmp_path / "a.png")
    Image.fromarray(np.pad(np.ones((65, 60), bool), ((0, 35), (0, 60)))).save(tmp_path / "mask.png")
    ring = [[0, 0], [60, 0], [60, 65], [0, 65], [0, 0]]
    (tmp_path / "r.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    region = {"box": "0,0,60,65", "mask": tmp_path / "mask.png", "polygon": tmp_path / "r.geojson"}
    run(
        "skeletonize",
        tmp_path / "a.png",
        "-o",
        tmp_path / "o",
        "--format",
        "csv",
        "--region",
        region[kind],
    )
    rows = rows_in(tmp_path / "o/objects.csv")
    assert [float(row["length"]) for row in rows] == pytest.approx([39.5] * 2, abs=1.5)
    assert {row["touches_border"] for row in rows} == {"True"}
    [totals] = rows_in(tmp_path / "o/pictures.csv")
    assert float(totals["picture_area"]) == pytest.approx(3900, rel=0.04)


def test_a_bridge_joins_only_ends_that_point_at_each_other():
    skeleton = midrib.skeletonize(BROKEN | stroke([(31, 58), (55, 58)], 6, BROKEN.shape))
    assert len(skeleton.bridge(5).objects) == 3
    assert [each.tip_to_tip_length for each in skeleton.bridge(12).objects] == pytest.approx(
        [116, 30], abs=2
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda s: s.without(branches=[9]), "no branch 9"),
        (lambda s: s.cut((500, 500)), "not near"),
        (lambda s: s.cut("here"), "a row and a column"),
        (lambda s: s.within((0, 0, -5, 5)), "X,Y,WIDTH,HEIGHT"),
    ],
)
def test_a_wrong_edit_is_named(edit, message):
    with pytest.raises(midrib.MidribError, match=message):
        edit(RODS)


@given(masks(), st.integers(0, 999))
def test_any_edits_save_load_and_spare_the_other_objects(mask, seed):
    skeleton, rng = midrib.skeletonize(mask, min_size=0), np.random.default_rng(seed)
    for kind in rng.integers(5, size=4):
        if not skeleton.branches:
            break
        one, other = (rng.choice(b.points) for b in rng.choice(skeleton.branches, 2))
        try:
            edited = [
                lambda: skeleton.without(branches=[rng.choice(skeleton.branches).number]),  # noqa: B023
                lambda: skeleton.cut(one),  # noqa: B023
                lambda: skeleton.join(one, other),  # noqa: B023
                lambda: skeleton.within((0, 0, *one[::-1] + 1)),  # noqa: B023
                lambda: skeleton.bridge(6),  # noqa: B023
            ][kind]()
        except midrib.MidribError:  # such as a cut at an end
            continue
        assert reloaded(edited) == edited
        assert len(edited.table("strands")["length"]) == len(edited.strands)
        if kind < 3:
            assert len(lengths(skeleton.objects).items() - lengths(edited.objects).items()) <= 2
        skeleton = edited


def test_a_strand_goes_and_the_one_that_it_crossed_stays_whole():
    crossing = midrib.skeletonize(rod(150, 8, 10, 190) | rod(120, 8, 50, 190))
    [left] = crossing.without(strands=[1]).objects
    assert (left.tip_to_tip_length, left.junctions) == (pytest.approx(128, abs=2), 0)
