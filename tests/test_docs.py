import re
import shlex
import shutil

import pytest
from conftest import ROOT
from PIL import Image
from shapes import photograph_of, star

from midrib.recipes import load_recipe

BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(run, tmp_path, monkeypatch, labelled, rods, page):
    for source, name in (
        (labelled / "photos", "photos"),
        (labelled / "masks", "masks"),
        (rods, "dataset"),
    ):
        shutil.copytree(source, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new").mkdir()
    Image.fromarray(star()).save("masks/horse.png")
    for folder in "photos", "new":
        Image.fromarray(photograph_of(star())).save(f"{folder}/horse.jpg")
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if named := re.match(r"# (\w+\.(py|toml))\n", text):
            (tmp_path / named[1]).write_text(text)
        elif language == "python":
            exec(text, {})
        elif language == "toml":
            (tmp_path / "recipe.toml").write_text(text)
            assert load_recipe("recipe.toml")
        else:
            for line in re.sub(r"--minutes \d+", "--steps 2", text).splitlines():
                program, *arguments = shlex.split(line)
                ran = run(*arguments)
                assert (program, ran.status) == ("midrib", 0), ran.err


def test_the_reference_pages_are_those_of_the_help_and_the_docstrings(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    from reference import pages

    for path, text in pages():
        assert path.read_text("utf-8") == text, "run: make format"
