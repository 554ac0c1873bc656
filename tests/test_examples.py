"""The Python in the README, the manual and the notebooks runs, with its training cut short."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.helpers import SAMPLE_CLIP

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SHORTER = {
    "clips_per_epoch=200": "clips_per_epoch=4",
    "max_epochs=5": "max_epochs=1",
    "STEPS = 60": "STEPS = 2",
    "STEPS = 80": "STEPS = 2",
}


def run(blocks):
    code = "\n".join(blocks)
    for long, short in SHORTER.items():
        code = code.replace(long, short)
    exec(code, {})


def python_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def _in_a_users_folder(datasets, tmp_path, monkeypatch):
    for kind, name in {"JPEGImages": "frames", "Annotations": "masks"}.items():
        shutil.copytree(datasets / "DAVIS" / kind / "480p", tmp_path / "my_data" / name)
    (tmp_path / "examples").mkdir()
    shutil.copy(SAMPLE_CLIP, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", list(filter(python_of, PAGES)), ids=lambda page: page.stem)
def test_a_pages_python_runs(page):
    run(python_of(page))


@pytest.mark.parametrize("notebook", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda p: p.stem)
def test_a_notebook_runs(notebook, monkeypatch, tmp_path):
    monkeypatch.chdir("examples")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    run("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [
                    re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
                ]
                assert anchor in slugs, f"{page.name} links to {path}#{anchor}"
