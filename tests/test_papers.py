"""The papers' equations, against values worked out by hand."""

from math import log

import numpy as np
import pytest
import torch
from conftest import ROOT
from PIL import Image

import midrib
from midrib.base.arrays import resize
from midrib.datasets import Dataset, Pair
from midrib.inference import weights
from midrib.nn import scale_losses
from midrib.nn.build import build_network, run_network
from midrib.nn.export import set_weights
from midrib.nn.hifi import Fusion, HiFiNetwork, Integration, Layout
from midrib.nn.vgg16 import RECEPTIVE_FIELDS, Vgg16
from midrib.recipes import load_recipe
from midrib.training.data import Part
from midrib.training.examples import Examples
from midrib.training.model import recipe_of
from midrib.training.optimiser import build_optimiser, rate_factor

BINS = (1, 10, 26, 60, 150)


def narrow(name):
    return HiFiNetwork(load_recipe(name).network.model_copy(update={"width": 0.05}))


def test_scale_classes():
    scales = torch.tensor([0, 0.9, 1, 9.9, 10, 25, 26, 59, 60, 149, 150, 400])
    assert scale_losses.scale_classes(scales, BINS).tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 0, 0]


@pytest.mark.parametrize(
    ("weighting", "weights"),
    [("balanced", (0.3, 0.7, 0.7)), ("variable-coefficient", (0.3, 0.8, 0.9))],
)
def test_the_softmax_losses(weighting, weights):
    # Class 4 is beyond this output, so 7 pixels are background. The last pixel is not known.
    classes = torch.tensor([[[0, 0, 0, 0, 0, 0, 4, 1, 1, 2, 2]]])
    known = torch.tensor([[[1.0] * 10 + [0]]])
    logits = torch.tensor([0.5, 0.3, 0.2]).log()[None, :, None, None].expand(1, 3, 1, 11)
    expected = -(7 * weights[0] * log(0.5) + 2 * weights[1] * log(0.3) + weights[2] * log(0.2))
    assert scale_losses.softmax_loss(logits, classes, known, weighting).item() == pytest.approx(
        expected
    )


def test_regression_counts_skeleton_pixels_within_the_field():
    scales, predicted = torch.tensor([[[0.0, 10, 40, 41]]]), torch.ones(1, 1, 4)
    loss = scale_losses.regression_loss(predicted, scales, scales > 0, field=40)
    assert loss.item() == pytest.approx((1 - 0.5) ** 2 + (1 - 2) ** 2)


def test_a_regressed_scale_stands_only_within_its_class():
    logits = torch.eye(5)[[2, 2, 4]].T[None, :, None]
    regressed = torch.tensor([0.6, 1.5, 1.0]).expand(1, 4, 1, 3)
    arguments = BINS, RECEPTIVE_FIELDS[1:]
    assert scale_losses.decode_scales(
        logits, regressed, *arguments
    ).ravel().tolist() == pytest.approx([12, 18, 98])
    assert scale_losses.decode_scales(logits, None, *arguments).ravel().tolist() == [18, 18, 105]


def test_receptive_fields_against_gradients():
    backbone = Vgg16(width=0.01).double()
    for parameter in backbone.parameters():
        torch.nn.init.constant_(parameter, 0.1)
    # Pooling passes the gradient to its largest input, so a bowl sends it outwards on all sides.
    bowl = (torch.arange(320.0, dtype=torch.float64) - 167.4) ** 2
    for stage, field in enumerate(RECEPTIVE_FIELDS):
        reached = []
        for ramp in bowl.cumsum(0), bowl.flip(0).cumsum(0).flip(0):
            picture = ramp.expand(1, 3, 16, 320).clone().requires_grad_()
            backbone(picture)[stage][-1][0, 0, 0, 160 >> stage].backward()
            reached += picture.grad.sum((0, 1, 2)).nonzero().ravel().tolist()
        assert max(reached) - min(reached) + 1 == field


def test_integration_sums_neighbours_level_by_level():
    integration = Integration([[1, 1]] * 5, channels=1, levels=4)
    stages = [[torch.full((1, 1, 16 >> s, 16 >> s), 10.0**s / 2)] * 2 for s in range(5)]
    assert not any(maps.any() for level in integration(stages) for maps in level)
    for name, parameter in integration.named_parameters():
        if not name.startswith("sums"):  # which start as the identity
            torch.nn.init.constant_(parameter, name.endswith("weight"))

    def sums():
        return [[maps.mean().item() for maps in level] for level in integration(stages)]

    assert sums() == [[11, 110, 1100, 11000], [121, 1210, 12100], [1331, 13310], [14641]]
    # The second stage's branches towards the first, and one map's convolution before one sum.
    for parameter in integration.upward[0].parameters():
        torch.nn.init.zeros_(parameter)
    torch.nn.init.constant_(integration.sums[1][1].shallow.weight, 2)
    assert sums()[:2] == [[1, 110, 1100, 11000], [111, 1320, 12100]]


@pytest.mark.parametrize(
    ("name", "inputs"), [("hifi-2", 2 + 3 + 4 + 5 + 3 + 4 + 5), ("hifi-2-vc", 5 + 5)]
)
def test_the_last_fusion_takes_all_side_outputs_in_hi_fi_and_the_levels_in_xiao(name, inputs):
    assert len(narrow(name).fusion[-1].weight) == inputs


def test_a_model_of_version_1_migrates_exactly(photo):
    folder = ROOT / "tests/stored/model-1"
    network = build_network(recipe_of(folder).network)
    set_weights(network, weights.unpack(weights.read(folder / "weights.npz")))
    before, after = (
        midrib.load(folder).forward(photo[:96, :128]),
        run_network(network, photo[:96, :128]),
    )
    assert before[0].std() > 0.01
    assert after[0] == pytest.approx(before[0], abs=1e-5)
    assert np.isclose(after[1], before[1], rtol=1e-3).mean() > 0.999


@pytest.mark.parametrize("schedule", ["xiao-2019", "hi-fi"])
def test_the_papers_augment_only_by_three_sizes_four_turns_and_a_flip(tmp_path, schedule):
    picture = (
        np.random.default_rng(0).integers(0, 255, (5, 10, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    )
    Image.fromarray(picture).save(tmp_path / "a.png")
    Image.fromarray(np.eye(80, 160, dtype=np.uint8) * 10).save(tmp_path / "label.png")
    pairs, recipe = (
        [Pair("a", tmp_path / "a.png", tmp_path / "label.png")],
        load_recipe("hifi-2", schedule),
    )
    part = Part(Dataset(tmp_path, {}), pairs, [], (1, 1))
    examples, seen = Examples([part], recipe, narrow("hifi-2").targets, seed=0), set()
    for batch in (batch for step in range(16) for batch in examples[step, 0]):
        [drawn] = batch["picture"]
        size = max(drawn.shape) / 160
        errors = {
            (size, turns, way): np.abs(
                resize(view.copy(), drawn.shape[:2]) - drawn.astype(int)
            ).mean()
            for turns in range(4)
            for way in (1, -1)
            for view in [np.rot90(picture[:, ::way], turns)]
        }
        assert min(errors.values()) < 3
        assert batch["scale"].max() == pytest.approx(10 * size, rel=0.01)
        seen.add(min(errors, key=errors.get))
    assert ({each[0] for each in seen}, len(seen)) == ({0.8, 1, 1.2}, 24)


def test_fusion_starts_as_the_mean_of_the_outputs_that_know_a_class():
    fusion = Fusion([Layout(2, (1,)), Layout(3, (2,))])
    outputs = [
        torch.tensor(values)[None, :, None, None] for values in ([1.0, 2, 7], [3.0, 6, 5, 9])
    ]
    assert fusion(outputs).ravel().tolist() == [2, 4, 5, 7, 9]


@pytest.mark.parametrize(
    ("name", "channels"),
    [
        ("fsds", [2, 3, 4, 5, 5]),
        ("hifi-2", [2, 3, 4, 5, 5, 3, 4, 5, 5, 5]),
        ("hifi-4-vc", [2, 3, 4, 5, 5, 3, 4, 5, 5, 4, 5, 5, 5, 5, 5]),
        ("hifi-2-vc-reg", [3, 4, 5, 6, 9, 4, 5, 6, 8, 9]),
    ],
)
def test_every_side_output_is_supervised(name, channels):
    network = narrow(name)
    outputs = network(torch.randint(0, 255, (1, 32, 48, 3), dtype=torch.uint8))
    assert [output.shape for output in outputs] == [(1, count, 32, 48) for count in channels]
    alone = [output.detach().requires_grad_() for output in outputs]
    scale = torch.zeros(1, 32, 48)
    scale[0, 5] = 8
    network.loss(alone, {"scale": scale, "known": torch.ones_like(scale)}).backward()
    assert all(output.grad.any(dim=(0, 2, 3)).all() for output in alone)


@pytest.mark.parametrize(
    ("schedule", "factors"), [("xiao-2019", [1, 1, 0.1, 0.1]), ("hi-fi", [1, 0.1, 0.01, 0.001])]
)
def test_the_papers_schedules(schedule, factors):
    recipe = load_recipe("hifi-2", schedule)
    plan = recipe.schedule
    assert (plan.steps, plan.batch, plan.accumulate, recipe.augment.quarter_turns) == (
        40000,
        1,
        10,
        True,
    )
    assert [rate_factor(plan, step / 40000) for step in range(0, 40000, 10000)] == pytest.approx(
        factors
    )
    optimiser = build_optimiser(network := narrow("hifi-2"), plan)
    assert isinstance(optimiser, torch.optim.SGD)
    peaks = {each: group["peak"] for group in optimiser.param_groups for each in group["params"]}
    layers = network.backbone.convolutions[0], network.backbone.convolutions[-1]
    layers += network.branches.upward[0][0], network.scores[0], network.fusion[0]
    assert [peaks[each.weight] * 1e6 for each in layers] == pytest.approx([1, 100, 0.1, 0.01, 0.05])
    assert [peaks[each.bias] * 1e6 for each in layers] == pytest.approx([2, 200, 0.2, 0.02, 0.002])


def test_the_tables_are_rewritten_in_place(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from paper_tables import rewrite

    page = tmp_path / "papers.md"
    page.write_text("<!-- seeds -->\n<!-- end -->\nkept\n<!-- changes -->\nold\n<!-- end -->\n")
    figures = {("hifi-2", 0): 0.6, ("hifi-2", 1): 0.61, ("hifi-2", 2): 0.62}
    figures |= {("hifi-1", 0): 0.57, ("hifi-2-vc", 0): 0.61}
    results = {
        (name, "SK-LARGE", seed, "SK-LARGE"): {"f": f} for (name, seed), f in figures.items()
    }
    rewrite(page, results, 5)
    text = page.read_text()
    assert ("kept" in text, "old" in text) == (True, False)
    assert "| 0.6000 | 0.6100 | 0.6200 | 0.6100 | 0.0200 |" in text
    assert "| `hifi-1` | `hifi-2` | +0.0313 | +0.0300 | yes |" in text
    assert "| `hifi-2` | `hifi-2-vc` | -0.0009 | +0.0100 | no |" in text
    assert "| `fsds` | `hifi-1` | +0.0235 |  |  |" in text
