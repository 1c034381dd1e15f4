"""Genes by samples, and matrices of correlations."""

import numpy as np
import pandas as pd
import pytest
from saved_tables import FRAME, NAMED, X, assert_holds, saved, text

import ebms

IDS = np.random.default_rng(0).choice(90_000, len(X), replace=False)
GENES = NAMED.rename_axis("Gene")
PLACED = GENES.assign(Chr=[*map(str, range(1, 23)), "X", "Y"] * 5, Start=IDS, Length=IDS % 977)


def by_number(name):
    return FRAME.set_axis(pd.Index(IDS, name=name)).to_csv()


TURNED = {
    "names": (text(GENES), {}),
    "R's header": (text(NAMED, sep="\t", index_label=False), {}),
    "no names": (text(header=False), {}),
    "no names for the genes": (text(), {}),
    "numbers for names": (by_number("EntrezID"), {}),
    "numbers under no name": (by_number(None), {}),
    "numbers under any name": (by_number("locus"), {"header": True}),
    "wavelengths": (FRAME.set_axis(pd.Index(range(400, 640, 2), name="Wavelength")).to_csv(), {}),
    "repeated names": (text(GENES.rename(index={"s1": "s0"})), {}),
    "numbers dropped": (by_number("locus"), {"drop": "locus"}),
    "text beside the names": (text(GENES.assign(kind="coding", symbol=GENES.index + "x")), {}),
    "annotation dropped": (text(PLACED), {"drop": "Chr,Start,Length"}),
    "samples chosen": (text(PLACED), {"columns": list(FRAME)}),
    "numbers for the samples": (
        text(NAMED.set_axis(IDS[:8], axis=1), index_label="Symbol"),
        {"header": True},
    ),
    "a GEO series": ("!Series\n!Taxon" + ",9606" * 8 + "\n" + text(GENES) + "!end\n", {}),
    "a GCT file": ("#1.2\n120,8\n" + text(GENES.assign(Description="na")), {}),
    "a row of groups": (
        text(GENES).replace("\n", "\ngroup" + ",treated" * 8 + "\n", 1),
        {"header_rows": 2},
    ),
    "a row of doses": (
        text(GENES).replace("\n", "\ndose" + ",1,5" * 4 + "\n", 1),
        {"header_rows": 2},
    ),
}


@pytest.mark.parametrize("how", TURNED)
def test_genes_by_samples(tmp_path, how):
    content, options = TURNED[how]
    assert_holds(ebms.read(saved(tmp_path, content), transpose=True, **options), X.T)


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (by_number("locus"), "'locus' could be identifiers"),
        (text(PLACED), "drop='Start,Length'"),
        (text(GENES.set_axis(IDS[:8], axis=1)), "header=True"),
    ],
    ids=["identifiers", "annotation", "numbers for the samples"],
)
def test_numbers_that_may_be_no_sample_are_refused(tmp_path, content, hint):
    with pytest.raises(ValueError, match=hint):
        ebms.read(saved(tmp_path, content), transpose=True)


def test_samples_and_genes_can_be_dropped_together(tmp_path):
    table = ebms.read(saved(tmp_path, text(GENES)), transpose=True, drop=["a", "s0"])
    assert_holds(table, X.T[1:, 1:])
    assert (table.index[0], table.columns[0]) == ("b", "s1")


R = FRAME.corr().round(3)
LOWER = np.tri(8, dtype=bool)


def ragged(table, **options):
    return "\n".join(
        " ".join(row.replace('""', "").split())
        for row in text(table, sep=" ", **options).split("\n")
    )


MATRICES = {
    "whole": text(R),
    "bare": text(R, index=False, header=False),
    "lower": text(R.where(LOWER)),
    "upper": text(R.where(LOWER.T), index=False),
    "zeros above": text(R.where(LOWER, 0)),
    "no diagonal, lower": text(R.where(~LOWER.T)),
    "no diagonal, upper": text(R.where(~LOWER)),
    "means below": text(pd.concat([R, FRAME.agg(["mean", "std"])])),
    "means beside": text(pd.concat([FRAME.agg(["mean", "std"]).T, R.where(LOWER)], axis=1)),
    "ragged": ragged(R.where(LOWER), index=False, header=False),
    "ragged, with names above": ragged(R.where(LOWER), index=False),
    "ragged, with names beside": ragged(R.where(LOWER), header=False),
    "ragged, with both": ragged(R.where(LOWER)),
    "ragged upper": ragged(R.where(LOWER.T), index=False, header=False),
    "numbered, as in a paper": text(R.where(LOWER).set_axis(range(1, 9), axis=1)).replace(
        "0.", "."
    ),
}


@pytest.mark.parametrize("how", MATRICES)
def test_a_correlation_matrix_comes_whole(tmp_path, how):
    table = ebms.read(saved(tmp_path, MATRICES[how]))
    assert_holds(table, R.to_numpy())
    assert "correlation matrix" in table.attrs["report"]


def test_a_covariance_matrix_is_told_from_square_data(tmp_path):
    table = ebms.read(saved(tmp_path, text(FRAME.cov().where(LOWER))))
    assert_holds(table, np.cov(X.T))
    assert "covariance matrix" in table.attrs["report"]
    assert "It is a" not in ebms.read(saved(tmp_path, text(abs(FRAME[:8])))).attrs["report"]
