import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import distance_transform_edt, gaussian_filter
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from shapes import masks, rod, three_rods
from skimage import data
from skimage.morphology import thin

import midrib
from midrib.base.parallel import Pool
from midrib.datasets import Dataset, Label, open_dataset
from midrib.datasets.tolerance import Tolerance
from midrib.evaluation.evaluate import score_method
from midrib.evaluation.individuals import score_individuals
from midrib.evaluation.matching import Protocol, candidates, count_matches, radius_errors
from midrib.evaluation.methods import MapFolder, Settings
from midrib.evaluation.published import read_curves
from midrib.evaluation.scores import ImageScore, Score, score_map
from midrib.geometry.regions import spine_of_regions

LINE = Label((40, 60), np.array([(20, x) for x in range(10, 50)]), np.full(40, 4.0))


def image_score(strict, loose):
    """Counts of (matched, true, predicted) above a threshold of 0.5, and up to it."""
    rows = [(m, true, m, predicted) for m, true, predicted in [loose] * 50 + [strict] * 49]
    return ImageScore("", 1000, np.array(rows))


def test_figures_worked_out_by_hand():
    score = Score("", [image_score((5, 10, 5), (10, 10, 40)), image_score((1, 10, 5), (8, 10, 10))])
    # Strict: 6 of 10 predicted, of 20 true. Loose: 18 of 50.
    assert (score.precision, score.recall, score.f) == pytest.approx((0.36, 0.9, 36 / 70))
    assert score.ois == pytest.approx(2 * (5 + 8) / (20 + 5 + 10))
    assert score.ap == pytest.approx(0.3 * 0.6 + (0.9 - 0.3) * 0.36)
    assert [row["best_f"] for row in score.rows()] == pytest.approx([2 / 3, 0.8])
    assert list(score.confusion().values()) == pytest.approx([18, 32, 2, 1948, 1966 / 2000])


@given(masks(), st.integers(0, 99), st.floats(0.5, 5))
def test_the_matching_is_the_largest(truth, seed, tolerance):
    predicted = np.random.default_rng(seed).integers(0, truth.shape, (30, 2))
    near = cdist(predicted, np.argwhere(thin(truth))) <= tolerance
    label, present = Label(truth.shape, np.argwhere(truth)), np.ones((30, 1), bool)
    [counts] = count_matches(predicted, present, label, Protocol(tolerance))
    largest = near[linear_sum_assignment(near, maximize=True)].sum()
    assert counts.tolist() == [largest, near.shape[1], largest, 30]
    [counts] = count_matches(predicted, present, label, Protocol(tolerance, matching="nearest"))
    assert counts.tolist() == [near.any(0).sum(), near.shape[1], near.any(1).sum(), 30]


def test_a_doubled_line_matches_once_and_lone_pixels_are_dropped():
    strength = np.zeros(LINE.shape, np.float32)
    strength[18, 10:50] = strength[22, 10:50] = strength[5, 5] = 1
    assert score_map(strength, LINE, Protocol(2, nms=False))[50].tolist() == [40, 40, 40, 80]
    assert score_map(strength, LINE, Protocol(1.9, nms=False))[50].tolist() == [0, 40, 0, 80]


def test_ignored_pixels_count_neither_way():
    strength, ignore = np.zeros(LINE.shape, np.float32), np.zeros(LINE.shape, bool)
    strength[20, 10:50] = strength[5, 10:50] = ignore[:10] = ignore[:, 40:] = 1
    label = Label(LINE.shape, LINE.points, ignore=ignore)
    assert score_map(strength, label, Protocol(2, nms=False))[0].tolist() == [30] * 4


@pytest.mark.parametrize("level", [0, 1])
def test_a_flat_map_gives_finite_scores(level):
    counts = score_map(np.full(LINE.shape, level, np.float32), LINE, Protocol(2))
    json.dumps(Score("", [ImageScore("", 1, counts)]).summary(), allow_nan=False)
    assert counts[:, 1].tolist() == [40] * 99


def test_the_radius_error_counts_only_pixels_near_a_thick_enough_label():
    label = Label((9, 9), np.array([(0, 0), (8, 8)]), np.array([4, 1.5]))
    points = np.array([(0, 1), (4, 4), (8, 8)])
    assert radius_errors(points, np.array([5, 9, 9]), label, 2).tolist() == [0.25]


@pytest.mark.parametrize(("text", "pixels"), [("3px", 3), ("3 PX", 3), ("2%", 10), (0.01, 5)])
def test_tolerances(text, pixels):
    assert Tolerance.parse(text).pixels((300, 400)) == pytest.approx(pixels)


@pytest.fixture
def maps(tmp_path, rods):
    folder = tmp_path / "<b>mine"
    folder.mkdir()
    for pair in open_dataset(rods).split("test"):
        label = pair.read_label()
        strength = np.zeros(label.shape)
        strength[tuple(label.points.T)] = 600
        Image.fromarray(np.uint8(gaussian_filter(strength, 1.5))).save(folder / f"{pair.name}.png")
    return folder


def test_the_command_and_python_agree(run, rods, maps):
    status, out, _ = run("evaluate", rods, "--maps", maps, "--json", "--tolerance", "2px")
    [result] = json.loads(out)
    assert (status, result["name"], result["images"]) == (0, "<b>mine", 2)
    assert result["f"] == midrib.evaluate(rods, maps=maps, tolerance="2px").f > 0.95


def test_a_bad_map_is_an_error_and_never_skipped(run, rods, maps):
    victim = min(maps.iterdir())
    Image.new("L", (10, 10)).save(victim)
    status, _, err = run("evaluate", rods, "--maps", maps)
    assert status == 1
    assert f"{victim.name}: is 10 x 10" in err
    victim.unlink()
    assert f"no map for {victim.stem}" in run("evaluate", rods, "--maps", maps).err
    assert run("evaluate", rods, "--maps", maps, "--tolerance", "3").status == 2


def test_inverted_maps_get_a_warning(rods, maps):
    for path in maps.iterdir():
        Image.fromarray(255 - np.array(Image.open(path))).save(path)
    with pytest.warns(UserWarning, match="inverted"):
        midrib.evaluate(rods, maps=maps)


def test_the_report(run, tmp_path, rods, maps):
    (tmp_path / "old_pr.txt").write_text("0.1 0.8 0.4 0.53\n0.9 0.3 0.7 0.42\n")
    options = "--model", "default", "--matching", "nearest", "--published", tmp_path / "old_pr.txt"
    assert run("evaluate", rods, "--maps", maps, *options, "--report", tmp_path / "r").status == 0
    page = (tmp_path / "r/index.html").read_text("utf-8")
    assert "&lt;b&gt;mine" in page
    assert "<b>" not in page
    assert "not comparable" in page
    assert (
        page.count('src="data:image/png')
        == page.count("src=")
        == len(list(tmp_path.glob("r/*.png")))
    )
    rows = list(csv.DictReader((tmp_path / "r/curves.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 2 * 99


def test_published_curves_may_name_their_columns(tmp_path):
    (tmp_path / "a.csv").write_text("My method\n\nThreshold;Precision;Recall\r\n0.5;0.7;0.2\r\n")
    assert read_curves([tmp_path])["a"].tolist() == [[0.2, 0.7]]
    (tmp_path / "a.csv").write_text("0,5;0,7;0,2\n")
    with pytest.raises(midrib.MidribError, match="line 1"):
        read_curves([tmp_path])


def test_agreement_with_pyedgeeval(real_data):
    maps = real_data / "scoring/maps"
    whole = open_dataset(real_data / "SK-LARGE")
    pairs = [pair for pair in whole.split("test") if (maps / f"{pair.name}.png").exists()]
    dataset = Dataset(whole.folder, {"test": pairs})
    score = score_method(MapFolder(maps), dataset, "test", Settings(Tolerance()), Pool(1))
    expected = np.loadtxt(real_data / "scoring/maps-expected.csv", delimiter=",", skiprows=1)
    assert score.f == pytest.approx(expected[:, 5].max(), abs=0.004)
    assert np.array_equal(score.counts[:, 1], expected[:, 2])


def test_black_maps_get_a_warning(rods, maps):
    Image.new("L", (64, 64)).save(min(maps.iterdir()))
    with pytest.warns(UserWarning, match="1 of 2 maps are all black"):
        midrib.evaluate(rods, maps=maps)


def test_a_function_and_a_detector_are_scored(rods):
    def depth(picture):
        return distance_transform_edt(gaussian_filter(picture[..., 0], 1) > 135)

    score = midrib.evaluate(rods, depth, tolerance="2px")
    assert (score.name, score.f > 0.8) == ("depth", True)
    assert midrib.evaluate(rods, midrib.load("fast")).f == midrib.evaluate(rods, "fast").f
    with pytest.raises(midrib.MidribError, match=r"shape \(64, 64\)"):
        midrib.evaluate(rods, lambda picture: picture)


def test_other_crops_of_a_training_picture_are_found_and_left_out(run, tmp_path):
    views = {"train/a": data.astronaut()[:300, :350], "train/b": data.coffee()}
    views |= {"test/twin": data.astronaut()[90:420, 120:], "test/own": data.chelsea()}
    for name, view in views.items():
        for folder, values in (
            ("p", view),
            ("m", np.pad(rod(99, 20, 0), 300)[250:, 250:][: len(view), : view.shape[1]]),
        ):
            (path := tmp_path / folder / f"{name}.png").parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(values).save(path)
    run("dataset", "build", tmp_path / "p", tmp_path / "m", "-o", built := tmp_path / "d")
    [problem] = run("dataset", "check", built, "--sheet", tmp_path / "s.png").out.split("problem:")[
        1:
    ]
    assert "twin.png (test) and" in problem
    (tmp_path / "twins.csv").write_text("Test;Train\r\n\r\nTWIN.png;a\r\n")
    for option in {"without_twins": True}, {"leave_out": tmp_path / "twins.csv"}:
        assert [row["image"] for row in midrib.evaluate(built, "fast", **option).rows()] == [
            "test/own"
        ]


def test_individuals_are_paired_off_with_their_length_errors():
    labels = three_rods()
    spine = spine_of_regions(labels, 5)[0]
    found = midrib.skeletonize(labels).cut((20, 60)).within((0, 0, 91, 100)).without(objects=[3])
    score = score_individuals(found, Label.of(labels.shape, [spine], True, True), 2)
    assert (score.found, score.true) == (3, 3)
    assert score.length_errors == pytest.approx([1 - 75.5 / 90], abs=0.02)


def test_a_map_fades_over_its_outer_five_pixels():
    strength = np.zeros(LINE.shape, np.float32)
    strength[19:22] = [[0.5], [1], [0.5]]
    points, values = candidates(strength, LINE, nms=True)
    points, values = points[points[:, 0] == 20], values[points[:, 0] == 20]
    assert points[:6].tolist() == [[20, column] for column in range(1, 7)]
    assert values[:6] / values.max() == pytest.approx([0.2, 0.4, 0.6, 0.8, 1, 1])
