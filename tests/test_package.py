"""The public surface, and the examples. `make docs` runs the vignettes."""

import doctest
import importlib
import importlib.metadata
import inspect
import os
import pkgutil
import re
import subprocess
import sys
import typing

import pytest
from helpers import DATA, ROOT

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


def test_a_type_checker_knows_the_options(tmp_path):
    program = tmp_path / "program.py"
    program.write_text("import ebms\nebms.select([], scale=True)\nebms.select([], scael=True)\n")
    # Skipping the other libraries keeps it to a few seconds.
    flags = "--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"
    environment = os.environ | {"MYPYPATH": str(ROOT / "src")}
    pytest.importorskip("mypy")
    call = [sys.executable, "-m", "mypy", *flags, program.name]
    done = subprocess.run(call, cwd=tmp_path, env=environment, capture_output=True, text=True)
    (error,) = (line for line in done.stdout.splitlines() if "error:" in line)
    assert error.startswith('program.py:3: error: Unexpected keyword argument "scael"')


def test_a_program_for_the_first_release_still_runs():
    done = subprocess.run([sys.executable, DATA / "released_program.py"], capture_output=True)
    assert done.stdout.strip() == b"done", done.stderr.decode()


def test_every_public_object_can_be_inspected():
    import ebms.sklearn

    modules = [
        ebms,
        ebms.rivals,
        ebms.datasets,
        ebms.diagnostics,
        ebms.simulate,
        ebms.sklearn,
        ebms.anndata,
    ]
    public = [getattr(module, name) for module in modules for name in module.__all__]
    for item in filter(callable, public):
        assert item.__name__ in inspect.getsource(item)
        methods = [f for name, f in vars(item).items() if name[0] != "_" and inspect.isfunction(f)]
        for annotated in item, *methods:
            assert (
                typing.get_type_hints(annotated).keys() >= inspect.get_annotations(annotated).keys()
            )


def test_docstring_examples():
    runner, examples = doctest.DocTestRunner(), 0
    for module in pkgutil.walk_packages([str(ROOT / "src" / "ebms")], "ebms."):
        if module.name != "ebms.__main__":
            for test in doctest.DocTestFinder().find(importlib.import_module(module.name)):
                examples += runner.run(test).attempted if test.examples else 0
    assert runner.failures == 0
    assert examples > 30


def test_the_readme_shows_real_output(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    survey = ROOT / "src" / "ebms" / "datasets" / "health_survey.csv"
    (tmp_path / "my_table.csv").write_bytes(survey.read_bytes())
    blocks = re.findall(
        r"```(python|text)\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S
    )
    names, printed = {}, None
    for kind, text in blocks:
        if kind == "python":
            exec(text, names)
            printed = capsys.readouterr().out
        else:
            for part in text.split("[...]\n"):
                assert part in printed
    assert [kind for kind, _ in blocks].count("text") == 1
    assert "arXiv:1703.02834" in printed
    assert (tmp_path / "count.pdf").exists()


def test_the_command_names_its_extra_when_pandas_is_absent():
    code = "import runpy, sys; sys.modules['pandas'] = None; "
    code += "runpy.run_module('ebms', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", code], input=b"1,2\n3,4", capture_output=True)
    assert done.returncode == 2
    assert b"ebms[cli]" in done.stderr
