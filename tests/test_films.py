import cv2
import numpy as np
import pytest
from conftest import rows_in
from PIL import Image
from shapes import stroke

import midrib
from midrib.pipeline import Skeletonize

SHAPE, COUNT = (96, 160), 24


def spinning(frame):
    """A rod that turns by more than a half turn in all. Also the place of its first end."""
    half = 25 * np.array([np.sin(frame / 5), np.cos(frame / 5)])
    centre = np.array([48, 50 + 2 * frame])
    return stroke([centre - half, centre + half], 8, SHAPE), centre - half


def write_film(path):
    frames = [spinning(k)[0] * np.uint8(255) for k in range(COUNT)]
    if path.suffix == ".gif":
        first, *others = map(Image.fromarray, frames)
        first.save(path, save_all=True, append_images=others, duration=100)
    else:
        codec = cv2.VideoWriter.fourcc(*{".mp4": "mp4v", ".avi": "MJPG"}[path.suffix])
        writer = cv2.VideoWriter(path, codec, 10, SHAPE[::-1])
        for each in frames:
            writer.write(np.dstack([each] * 3))
        writer.release()
    return path


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.gif"])
def test_a_film_keeps_its_track_and_its_head(run, tmp_path, name):
    film, out = write_film(tmp_path / name), tmp_path / "out"
    assert run("skeletonize", film, "-o", out, "--format", "csv,overlay,json").status == 0
    for table in "objects.csv", "strands.csv":
        rows = rows_in(out / table)
        assert [(row["frame"], row["track"]) for row in rows] == [
            (str(k), "1") for k in range(COUNT)
        ]
        assert float(rows[10]["time"]) == pytest.approx(1)
        heads = np.array([(row["start_y"], row["start_x"]) for row in rows], float)
        apart = np.hypot(*(heads - [spinning(k)[1] for k in range(COUNT)]).T)
        assert (apart < 5).all() or (apart > 45).all()
    assert [frame.shape for frame in midrib.frames(out / "a.overlay.mp4")] == [SHAPE] * COUNT
    assert midrib.Skeleton.load(out / "a.frames/000007.json").objects[0].track == 1


def test_frames_are_chosen_from_0(tmp_path):
    chosen = midrib.frames(write_film(tmp_path / "a.mp4"), frames="2:11:4")
    assert [frame.index for frame in chosen] == [2, 6, 10]
    with pytest.raises(midrib.MidribError, match=r"midrib\.frames"):
        midrib.skeletonize(tmp_path / "a.mp4")


def test_tracks_outlast_a_gap_and_a_meeting():
    def frame(k):
        right = stroke([(30, 20 + 5 * k), (55, 25 + 5 * k)], 6, SHAPE)
        left = stroke([(42, 125 - 5 * k), (46, 145 - 5 * k)], 6, SHAPE)
        return midrib.skeletonize(left | (right & (k not in (3, 4))))

    first, *_, last = midrib.track(map(frame, range(COUNT)))
    before, after = (
        [each.track for each in sorted(s.objects, key=lambda o: o.tip_to_tip_length)]
        for s in (first, last)
    )
    assert before == after
    assert len(set(after)) == 2


def test_an_interrupted_film_resumes(run, tmp_path, monkeypatch):
    command = "skeletonize", write_film(tmp_path / "a.avi"), "--format", "csv,overlay", "-o"
    run(*command, tmp_path / "whole")
    measure, seen, stops = Skeletonize.__call__, [], [15]

    def watched(self, frame):
        if frame.index in stops:
            raise KeyboardInterrupt
        seen.append(frame.index)
        return measure(self, frame)

    monkeypatch.setattr(Skeletonize, "__call__", watched)
    assert run(*command, tmp_path / "cut").status == 130
    seen.clear(), stops.clear()
    assert run(*command, tmp_path / "cut").status == 0
    assert sorted(seen) == list(range(15, COUNT))
    for name in "objects.csv", "a.branches.csv", "a.overlay.mp4":
        assert (tmp_path / "cut" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_cut_off_film_gives_what_it_has_and_says_so(run, tmp_path):
    film = write_film(tmp_path / "a.avi")
    film.write_bytes(film.read_bytes()[: film.stat().st_size * 2 // 3])
    with pytest.warns(UserWarning, match="cut off"):
        assert 8 < len(list(midrib.frames(film))) < COUNT
    assert "cut off" in run("skeletonize", film, "-o", tmp_path / "out", "--format", "csv").err
    first, *_, last = rows_in(tmp_path / "out/pictures.csv")
    assert (first["status"], last["status"]) == ("done", "failed")
