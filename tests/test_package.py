"""The public surface, the docstrings' examples and the vignettes."""

import doctest
import importlib
import importlib.metadata
import pkgutil
import re
import subprocess
import sys

import pytest
from helpers import ROOT, ignore_doubts

import ebms


def test_import_loads_nothing_heavy():
    lazy = [
        "matplotlib",
        "pandas",
        "sklearn",
        "dask",
        "tqdm",
        "threadpoolctl",
        "scipy.sparse",
        "scipy.stats",
    ]
    code = f"import ebms, sys; print([name for name in {lazy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_nothing_is_public_by_accident():
    assert {name for name in dir(ebms) if name[0] != "_"} - {"sklearn"} == set(ebms.__all__)
    assert ebms.__version__ == importlib.metadata.version("ebms")


@ignore_doubts
def test_docstring_examples():
    runner, examples = doctest.DocTestRunner(), 0
    for module in pkgutil.walk_packages([str(ROOT / "src" / "ebms")], "ebms."):
        if module.name != "ebms.__main__":
            for test in doctest.DocTestFinder().find(importlib.import_module(module.name)):
                examples += runner.run(test).attempted
    assert runner.failures == 0
    assert examples > 30


@ignore_doubts
def test_the_readme_shows_the_real_summary():
    shown = re.search(r"```text\n(.*?)\n\[\.\.\.\]", (ROOT / "README.md").read_text("utf-8"), re.S)[
        1
    ]
    assert str(ebms.select(ebms.datasets.load_wine(), scale=True).summary()).startswith(shown)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "vignettes").glob("*.py")), ids=lambda path: path.stem
)
def test_vignette(path):
    done = subprocess.run([sys.executable, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
