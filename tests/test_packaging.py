"""The package works when it is installed away from this folder, with no network."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.helpers import SAMPLE_CLIP, tree
from vsod.configs import CONFIGS
from vsod.zoo import ZOO

ROOT = Path(__file__).parents[1]
NO_NETWORK = """
import sys

def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise SystemExit(f"{event} with the network off")

sys.addaudithook(refuse)
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def wheel(folder):
    """Build an sdist, and a wheel from that."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as sdist:
        assert {"LICENSE", "py.typed"} <= {Path(name).name for name in sdist.getnames()}
    return next(folder.glob("*.whl"))


def git_url(_):
    if not ((ROOT / ".git").exists() and shutil.which("git")):
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_has_all_it_needs(source, tmp_path):
    site, offline = tmp_path / "site", ["--no-index", "--no-deps", "--no-build-isolation"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, source(tmp_path))
    (site / "sitecustomize.py").write_text(NO_NETWORK)
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import vsod; print(vsod)", **elsewhere)

    shipped = [*ZOO.values(), *CONFIGS.values(), Path("py.typed")]
    assert {path.name for path in shipped} <= {path.name for path in site.rglob("*")}
    command = site / "bin/vsod"
    assert "class_path: vsod.models.DCFNet" in run(command, "configs", "fast", **elsewhere)
    run(command, "segment", SAMPLE_CLIP, "-o", "masks", **elsewhere)
    assert len(tree(tmp_path / "masks")) == 50
