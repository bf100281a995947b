import csv
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from PIL import Image
from shapes import photograph_of, rod
from skimage import data

from midrib.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def rows_in(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    """Run the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        return Ran(main([str(each) for each in arguments]), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def real_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the research datasets are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def photo():
    picture = data.astronaut()[::2, 40:400:2].copy()
    picture.flags.writeable = False
    return picture


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """A folder with photos/ and masks/ of ten rods."""
    folder = tmp_path_factory.mktemp("labelled")
    for kind in "photos", "masks":
        (folder / kind).mkdir()
    for number in range(10):
        mask = rod(36, 7 + number, 19 * number, side=64)
        Image.fromarray(photograph_of(mask, number)).save(folder / f"photos/rod{number}.jpg")
        Image.fromarray(mask).save(folder / f"masks/rod{number}_mask.png")
    return folder


@pytest.fixture(scope="session")
def rods(labelled):
    """The same as a dataset, of which two are for testing."""
    arguments = labelled / "photos", labelled / "masks", "-o", labelled / "rods", "--test", 0.2
    assert main(["dataset", "build", *map(str, arguments)]) == 0
    return labelled / "rods"
