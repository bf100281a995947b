import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.numpy import load_file
from shapes import photograph_of, rod

import midrib
from midrib.datasets import Label, open_dataset
from midrib.datasets.labels import encode_label
from midrib.inference import weights
from midrib.nn.ridge import RidgeNetwork
from midrib.recipes import load_recipe, names
from midrib.training import feed, loop, trainer
from midrib.training.finetune import fine_tuning_recipe
from midrib.training.teacher import imitation_loss, unexplained

PAPERS = [name for name in names() if name == "fsds" or name.startswith("hifi-")]


def small_recipe(folder, name="default", schedule="", augment=""):
    path = folder / "small.toml"
    schedule += "" if "batch" in schedule else "\nbatch = 2"
    path.write_text(
        f'extends = "{name}"\n[network]\nwidth = {0.2 if name == "fast" else 0.04}\n'
        f"[augment]\n{augment}\n"
        f"[sizing]\nmin_pixels = 4096\nmax_pixels = 4096\n[schedule]\n{schedule}"
    )
    return path


@pytest.fixture
def no_export(monkeypatch):
    """For tests of the loop alone: stop where the slow export would begin."""

    def stop(*_):
        raise midrib.MidribError("trained")

    monkeypatch.setattr(trainer, "finish", stop)
    monkeypatch.setattr(loop, "graph_for", lambda *_: b"no graph")


def test_each_of_the_papers_recipes_trains_exports_and_detects(tmp_path, rods, photo):
    assert len(PAPERS) == 11
    for name in PAPERS:
        midrib.train(rods, tmp_path / name, recipe=small_recipe(tmp_path, name), steps=2)
        skeleton = midrib.detect(photo, tmp_path / name)
        assert skeleton.strength.shape == photo.shape[:2]
        assert 0 < skeleton.strength.mean() < 1


def test_a_network_learns_and_is_then_fine_tuned(run, tmp_path, rods):
    rods = shutil.copytree(rods, tmp_path / "rods")
    manifest = rods / "dataset.json"  # its 1% is under a pixel, which would make F jump about
    manifest.write_text(manifest.read_text().replace('"1%"', '"2px"'))
    recipe = small_recipe(tmp_path, schedule="rate = 0.01\nbatch = 8")
    first = midrib.train(rods, tmp_path / "a", recipe=recipe, steps=400)
    assert midrib.evaluate(rods, tmp_path / "a").skeleton_f > 0.6
    assert {"metrics.csv", "metrics.png"} <= {path.name for path in (tmp_path / "a").iterdir()}
    assert str(tmp_path).encode() not in (tmp_path / "a/model.json").read_bytes()
    assert b"site-packages" not in (tmp_path / "a/network.onnx").read_bytes()

    status, out, _ = run(
        "train", rods, "-o", tmp_path / "b", "--from", tmp_path / "a", "--minutes", 0.03
    )
    assert status == 0
    assert float(out.split()[2]) == pytest.approx(first.f_after, abs=0.05)  # "before"
    assert f"--model {tmp_path / 'b'}" in out


def test_a_pupil_can_learn_from_its_teacher_alone(run, tmp_path, rods, no_export):
    whole_pictures = "close_up = 0\npaste = 0\nempty = 0"
    recipe = small_recipe(tmp_path, "fast", "imitation = 1", whole_pictures)
    misled = shutil.copytree(rods, tmp_path / "misled")
    for pair in open_dataset(misled).split("train"):
        pair.label_path.write_bytes(encode_label(Label((64, 64), np.array([[1, 1], [1, 2]]))))
    learnt = []
    for dataset, teacher in (rods, "default"), (misled, "default"), (rods, "fast"):
        folder = tmp_path / f"run{len(learnt)}"
        run("train", dataset, "-o", folder, "--recipe", recipe, "--teacher", teacher, "--steps", 3)
        learnt.append(load_file(folder / "checkpoint.safetensors")["scores.weight"])
    assert np.array_equal(learnt[0], learnt[1])
    assert not np.array_equal(learnt[0], learnt[2])


def test_imitation_is_best_at_the_teachers_own_answer(photo):
    teacher = RidgeNetwork(load_recipe("fast").network).eval()
    trainer._load_weights(teacher, "fast")
    pictures = torch.tensor(photo[None, :256, :176])
    scores, features = teacher(pictures)
    least = imitation_loss(teacher, pictures, [scores, features])
    for step in *torch.eye(4) / 2, *-torch.eye(4) / 2:
        assert imitation_loss(teacher, pictures, [scores + step[:, None, None], features]) > least
    assert imitation_loss(teacher, pictures, [scores, features.flip(2)]) > least


def test_fast_is_fine_tuned_and_exported(tmp_path, rods):
    card = midrib.train(rods, tmp_path / "r", base="fast", teacher="default", steps=2).card
    assert (card.base, card.teacher) == ("fast", "default")
    assert midrib.evaluate(rods, tmp_path / "r", tolerance="2px").f > 0.5


def test_only_a_ridge_network_can_teach(run, tmp_path, rods):
    ran = run("train", rods, "-o", tmp_path / "r", "--teacher", "hifi")
    assert (ran.status, (tmp_path / "r").exists()) == (2, False)
    assert "ridge networks" in ran.err


def test_features_are_compared_up_to_a_linear_map():
    torch.manual_seed(0)
    ours, noise = torch.randn(2, 4, 3, 16, 16)
    theirs = torch.nn.Conv2d(3, 5, 1)(ours)
    assert unexplained(ours, theirs).max() < 0.001
    assert unexplained(noise, theirs).mean() > 0.98


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked")
def test_workers_feed_what_one_process_would(run, tmp_path, rods, no_export, monkeypatch):
    command = "train", rods, "--recipe", small_recipe(tmp_path), "--steps", 4, "-o"
    run(*command, tmp_path / "alone")
    monkeypatch.setattr(feed, "_workers", lambda _: 2)
    run(*command, tmp_path / "fed")
    alone, fed = (load_file(tmp_path / name / "best.safetensors") for name in ("alone", "fed"))
    assert all(np.array_equal(alone[name], fed[name]) for name in alone)


def test_fine_tuning_starts_from_the_bundled_weights_offline(
    run, tmp_path, rods, no_export, monkeypatch
):
    monkeypatch.setattr("midrib.nn.network.hf_hub_download", None)
    assert "trained" in run("train", rods, "-o", tmp_path, "--steps", 1).err
    bundled = weights.unpack(
        weights.read(Path(midrib.__file__).parent / "models/default/weights.npz")
    )
    for name, values in load_file(tmp_path / "best.safetensors").items():
        assert np.allclose(values, bundled[name], atol=1e-3)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_resumed_run_ends_as_an_uninterrupted_one(
    run, tmp_path, rods, no_export, monkeypatch, stop
):
    command = "train", rods, "--recipe", small_recipe(tmp_path), "--steps", 6, "--seed", 3, "-o"
    run(*command, tmp_path / "whole")
    step, raised = loop.Trainer._step, []

    def interrupted(self, *arguments):
        if self.state.step == 2 and not raised:
            raised.append(stop)
            signal.raise_signal(stop)
        return step(self, *arguments)

    monkeypatch.setattr(loop.Trainer, "_step", interrupted)
    assert run(*command, tmp_path / "cut").status == 130
    assert "exists already" in run(*command, tmp_path / "cut").err
    assert "seed" in run("train", rods, "-o", tmp_path / "cut", "--resume", "--seed", 4).err
    assert "resumed at step 2" in run(*command, tmp_path / "cut", "--resume").err
    for file in "checkpoint.safetensors", "best.safetensors":
        whole, cut = (load_file(tmp_path / name / file) for name in ("whole", "cut"))
        assert all(np.array_equal(whole[name], cut[name]) for name in whole)


def test_two_processes_train_as_one(run, tmp_path, rods, no_export):
    recipe = small_recipe(tmp_path, "hifi-1", 'optimiser = "sgd"\nrate = 0.01\nbatch = 3\nclip = 1')
    command = "train", rods, "--recipe", recipe, "--steps", 4, "-o"
    run(*command, tmp_path / "one")
    launch = (
        "-m torch.distributed.run --nproc-per-node 2 --standalone --local-addr 127.0.0.1 -m midrib"
    )
    ran = subprocess.run(
        [sys.executable, *launch.split(), *map(str, command), tmp_path / "two"],
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.count("validation F") == 1
    one, two = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("one", "two"))
    for name in "scores.3.bias", "branches.stages.2.0.weight", "optimiser/0/momentum_buffer":
        assert np.abs(one[name] - two[name]).max() < 0.05 * np.abs(one[name]).max()


def test_a_loss_that_turns_nan_keeps_the_last_good_checkpoint(
    run, tmp_path, rods, no_export, monkeypatch
):
    step = loop.Trainer._step

    def poisoned(self, *arguments):
        if self.state.step == 4:
            self.network.scores.bias.data[0] = torch.nan
        return step(self, *arguments)

    monkeypatch.setattr(loop.Trainer, "_step", poisoned)
    status, _, err = run(
        "train", rods, "-o", tmp_path / "r", "--recipe", small_recipe(tmp_path), "--steps", 10
    )
    assert status == 1
    assert "NaN at step 5" in err
    assert all(
        np.isfinite(each).all()
        for each in load_file(tmp_path / "r/checkpoint.safetensors").values()
    )


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("step = 5", "schedule.step: unknown key"),
        ("rates = { stem2 = 1 }", "stem2: unknown part"),
        ("batch = 0", "schedule.batch"),
        ("rate = ", "is not TOML"),
    ],
)
def test_a_mistyped_recipe_is_named(run, tmp_path, rods, mistake, message):
    ran = run(
        "train", rods, "-o", tmp_path / "r", "--recipe", small_recipe(tmp_path, schedule=mistake)
    )
    assert (ran.status, (tmp_path / "r").exists()) == (1, False)
    assert message in ran.err


def test_a_missing_label_stops_a_run_before_it_starts(run, tmp_path, rods):
    folder = shutil.copytree(rods, tmp_path / "d")
    (label := open_dataset(folder).split("train")[3].label_path).unlink()
    assert f"{label}: the label is missing" in run("train", folder, "-o", tmp_path / "r").err
    assert not (tmp_path / "r").exists()


def test_a_dataset_without_skeletons_is_refused(run, tmp_path, rods):
    folder = shutil.copytree(rods, tmp_path / "d")
    for pair in open_dataset(folder).split("train"):
        pair.label_path.write_bytes(encode_label(Label((64, 64), np.zeros((0, 2)))))
    assert "no skeleton pixels" in run("train", folder, "-o", tmp_path / "r").err


def test_a_run_of_version_1_resumes(run, tmp_path, rods):
    folder = shutil.copytree(Path(__file__).parent / "stored/run-1", tmp_path / "r")
    assert midrib.detect(np.zeros((20, 30)), folder).shape == (20, 30)
    err = run("train", rods, "-o", folder, "--resume", "--steps", 3).err
    assert "resumed at step 2" in err
    assert "step 3: validation" in err


@pytest.mark.parametrize(("radius", "scale"), [(1, 2), (2.5, 1.2), (6, 0.5), (60, None)])
@pytest.mark.parametrize("name", ["default", "fast"])
def test_the_working_size_follows_the_radii(name, radius, scale):
    base = load_recipe(name)
    recipe = fine_tuning_recipe(base, [Label((2000, 3000), np.zeros((9, 2)), np.full(9, radius))])
    if scale:
        assert (recipe.sizing.scale, recipe.sizing.max_pixels) == (scale, None)
        assert recipe.decoding.scale == 1
        assert recipe.augment.crop[0] < recipe.sizing.tile < recipe.augment.crop[1]
    else:
        assert (recipe.sizing, recipe.augment.crop) == (base.sizing, None)


@pytest.mark.parametrize("bits", [4, 7, 16])
def test_stored_weights_are_close(bits):
    values = np.random.default_rng(0).normal(size=(256, 128)).astype(np.float32)
    restored = weights.unpack(weights.pack({"w": values}, bits))["w"]
    assert np.abs(restored - values).max() < 5 / (2 ** min(bits, 11) - 2)


def test_a_recipe_suits_a_cpu_unless_the_user_has_chosen(tmp_path):
    (own := tmp_path / "a.toml").write_text('extends = "default"\n[schedule]\nbatch = 32')
    assert [load_recipe("default", on_cpu=each).schedule.batch for each in (False, True)] == [48, 4]
    schedule = load_recipe(own, on_cpu=True).schedule
    assert (schedule.batch, schedule.backbone_rate) == (32, 0.07)


def test_a_run_is_a_model_at_once_and_warns_when_scored_on_what_it_saw(
    run, tmp_path, rods, monkeypatch
):
    def stopped(self, *_):
        raise KeyboardInterrupt

    monkeypatch.setattr(loop.Trainer, "_step", stopped)
    assert run("train", rods, "-o", tmp_path / "r", "--from", "fast", "--steps", 9).status == 130
    assert (
        "trained or tuned on 8 of these 10"
        in run("evaluate", rods, "--model", tmp_path / "r", "--split", "all").err
    )
    assert "trained or tuned" not in run("evaluate", rods, "--model", tmp_path / "r").err


def test_a_model_folder_never_imports_code(run, tmp_path, rods):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    folder = shutil.copytree(Path(__file__).parent / "stored/run-1", tmp_path / "r")
    for name in "model.json", "run.json":
        stored = json.loads((folder / name).read_text())
        stored["recipe"]["network"]["code"] = f"{tmp_path / 'mine.py'}:Mine"
        (folder / name).write_text(json.dumps(stored))
    assert midrib.evaluate(rods, folder).images == 2
    for options in ("-o", folder, "--resume"), ("-o", tmp_path / "new", "--from", folder):
        assert "imports no code" in run("train", rods, *options).err
    assert not (tmp_path / "ran").exists()


def test_thin_labels_start_from_lines(run, tmp_path):
    for number in range(3):
        mask = rod(200, 3, 40 * number, side=224)
        Image.fromarray(photograph_of(mask, number)).save(tmp_path / f"{number}.jpg")
        Image.fromarray(mask).save(tmp_path / f"{number}_mask.png")
    run("dataset", "build", tmp_path, tmp_path, "-o", tmp_path / "d")
    _, out, err = run("train", tmp_path / "d", "-o", tmp_path / "r", "--steps", 2)
    assert "starts from `lines`" in err
    assert float(out.split()[4]) > 0.9  # "after"
