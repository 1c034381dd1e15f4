import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ebms
from ebms._cli import main

X = (10 + ebms.simulate.spiked(60, 8, [60, 30], seed=0)).round(3)
FRAME = pd.DataFrame(X, columns=["é", "<script>", r"$\x$", "d", "e", "f", "g", "h"])
CSV = FRAME.to_csv(index=False, lineterminator="\n")
LINES = CSV.splitlines()
EUROPEAN = FRAME.to_csv(index=False, sep=";", decimal=",")
LABELLED = FRAME.set_axis([f"s{i}" for i in range(60)])


@pytest.fixture
def run(tmp_path, capsys):
    def running(content, *options, name="data.csv"):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            status = main([str(path), *options])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return running


def assert_clean_result(outcome, data=X):
    status, out, err = outcome
    assert status == 0, err
    assert f"Read {data.shape[0]} rows × {data.shape[1]} columns" in err
    np.testing.assert_allclose(json.loads(out)["eigenvalues"], ebms.select(data).eigenvalues)


def with_cell(text):
    frame = FRAME.astype(object)
    frame.loc[6, "d"] = text
    return frame.to_csv(index=False)


SAVED = {
    "plain": (CSV, []),
    "byte-order mark and CRLF": ("\ufeff" + CSV.replace("\n", "\r\n"), []),
    "blank rows": ("\n" + "\n\n".join(LINES) + "\n,,,,,,,\n", []),
    "spaces and a trailing comma": (
        "\n".join(line.replace(",", " , ") + "," for line in LINES),
        [],
    ),
    "no header": ("\n".join(LINES[1:]), []),
    "wavelengths for names": (FRAME.set_axis(range(400, 480, 10), axis=1).to_csv(index=False), []),
    "a spreadsheet's title": ("Results,,,,,,,\n,,,,,,,\n" + CSV, []),
    "a typed title": ("Results\n\n" + CSV, ["--skip-rows", "2"]),
    "semicolons": (EUROPEAN, ["--sep", ";", "--decimal", ","]),
    "R's row names": (LABELLED.to_csv(quoting=2), []),
    "R's row numbers, shuffled": (FRAME.sample(frac=1, random_state=0).to_csv(), []),
    "dates and a counter": (
        FRAME.assign(day=pd.date_range("2020", periods=60), t=np.arange(60) / 10).to_csv(
            index=False
        ),
        [],
    ),
    "years for names": (LABELLED.set_axis(range(2010, 2018), axis=1).to_csv(index_label="who"), []),
    "dates as integers": (FRAME.assign(day=20200101 + np.arange(60) // 5).to_csv(index=False), []),
    "totals and an empty column": (
        pd.concat([LABELLED, LABELLED.sum().to_frame("Total").T]).assign(notes="").to_csv(),
        [],
    ),
    "cp1252": (CSV.encode("cp1252"), ["--encoding", "cp1252"]),
    "transposed": (LABELLED.T.to_csv(), ["--transpose"]),
    "a column dropped": (FRAME.assign(y=X[:, 0] ** 2).to_csv(index=False), ["--drop", "y"]),
}


@pytest.mark.parametrize("how", SAVED)
def test_files_as_people_save_them(run, how):
    content, options = SAVED[how]
    assert_clean_result(run(content, "--json", *options))


def test_other_formats(run, tmp_path):
    assert_clean_result(run(CSV.replace(",", "\t"), "--json", name="data.tsv"))
    np.save(tmp_path / "data.npy", X.T)
    assert_clean_result(
        run(None, "--json", "--transpose", "--drop", "1", name="data.npy"), X[:, 1:]
    )
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame(["notes"]).to_excel(book, sheet_name="about")
        LABELLED.to_excel(book, sheet_name="values", startrow=2, startcol=1)
    assert_clean_result(run(None, "--json", "--sheet", "values", name="data.xlsx"))
    assert "['about', 'values']" in run(None, "--sheet", "x", name="data.xlsx")[2]


REFUSED = {
    "semicolons": (EUROPEAN, [], "--sep"),
    "semicolons, no header": (EUROPEAN.split("\n", 1)[1], [], "--sep"),
    "decimal commas": (EUROPEAN, ["--sep", ";"], "--decimal"),
    "tabs": (CSV.replace(",", "\t"), [], "--sep"),
    "a title": ("Results\n" + CSV, [], "--skip-rows"),
    "a stray word": (with_cell("broken"), [], "column 'd' has 'broken' in data row 7"),
    "percent signs": (FRAME.assign(d=FRAME.d.astype(str) + "%").to_csv(), [], "not a plain number"),
    "units": (FRAME.assign(d=FRAME.d.astype(str) + "kg").to_csv(), [], "not a plain number"),
    "times for names": (
        FRAME.iloc[:, :6].set_axis([0, 1, 2, 4, 8, 24], axis=1).to_csv(index=False),
        [],
        "--header",
    ),
    "NA": (with_cell("NA"), [], "--missing drop"),
    "cp1252": (CSV.encode("cp1252"), [], "--encoding"),
    "empty": ("", [], "no data"),
    "absent": (None, [], "No such file"),
    "unknown column": (CSV, ["--columns", "d,zz"], "'zz'"),
    "bad flag": (CSV, ["--phi", "x"], "--phi"),
    "bad picture": (CSV, ["--plot", "out.doc"], ".png"),
}


@pytest.mark.parametrize("how", REFUSED)
def test_bad_input_gets_one_line_and_status_2(run, how):
    content, options, hint = REFUSED[how]
    status, _, err = run(content, *options)
    assert (status, err.count("\n")) == (2, 1)
    assert hint in err


def test_the_report_names_what_was_set_aside(run):
    status, out, _ = run(LABELLED.assign(n=range(60)).to_csv(index_label="who"), "--compare")
    assert status == 0
    for text in (
        "labels or dates: column 'who'",
        "an index (--columns keeps it): column 'n'",
        "Selected: 2",
        "onatski",
    ):
        assert text in out


@pytest.mark.filterwarnings("ignore::ebms.EbmsWarning")
def test_options_reach_select(run):
    flags = "--rule paper --scale --no-center --noise unequal --missing drop --max-components 4"
    flags += " --phi 0.1,0.2"
    result = json.loads(
        run(with_cell("NA"), "--json", "--columns", "2,3,d,e,f,g", *flags.split())[1]
    )
    expected = ebms.select(
        np.delete(X, 6, axis=0)[:, 1:7], rule="paper", scale=True, center=False, noise="unequal",
        missing="drop", max_components=4, phi=[0.1, 0.2],
    ).to_dict()  # fmt: skip
    assert result.keys() == expected.keys()
    assert result["settings"] == expected["settings"]
    np.testing.assert_allclose(result["log_evidence"], expected["log_evidence"])


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_plots(run, tmp_path, suffix, start):
    assert run(CSV, "--plot", str(tmp_path / f"out.{suffix}"))[0] == 0
    assert (tmp_path / f"out.{suffix}").read_bytes().startswith(start)


def test_standard_input():
    done = subprocess.run(
        [sys.executable, "-m", "ebms"], input=CSV.encode(), capture_output=True, check=True
    )
    assert b"Selected: 2 components" in done.stdout


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    status, _, err = run(CSV)
    assert status == 2
    assert "ebms[cli]" in err
