"""The components themselves."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._base import arguments as check
from .._base.stored import FORMAT_VERSION, Stored, to_plain
from .._base.typing import Axes, Floats, Seed
from .._components import monitoring, rotation
from .._components.basis import Basis, lengths
from .._components.likelihood import noise_levels
from .._inputs.convert import without_codes
from .._inputs.frames import with_levels
from .._inputs.table import Table, is_sparse
from ..diagnostics import Diagnostic
from .diagnosis import Diagnosis
from .labelled import frame, in_order, labelled, library_of, plain_names, table_of
from .selection import Selection
from .stability import Stability
from .summary import Summary
from .views import view

NAMED_ROWS = re.compile(r"(?s)\brows? (?![a-z]+[ .,]).*")  # a label follows, not a word
MOST_STORED = 2**21  # cells, up to which storing a fit first works out its limits


@dataclass(frozen=True, eq=False, repr=False)
class Components(Stored):
    """Loadings, scores and cleaned data; made by :func:`pca` and :func:`pca_from_covariance`.

    The data are about ``mean + scale * (scores @ loadings.T)``. Arrays with a row or a column for
    each variable come as frames if the data did.

    A pickle holds each row's scores, label and weight, from which :meth:`denoised` rebuilds most
    of the data: guard it as you do the data. :meth:`without_rows` gives a model to share.

    Attributes
    ----------
    selection : Selection
        The count, its posterior and its diagnostics.
    rotation : str or None
        The method, after :meth:`rotate`.
    """

    selection: Selection
    rotation: str | None
    _basis: Basis
    _coordinates: Floats | None  # the scores, and then those of the minor components
    _turn: Floats  # from the unrotated loadings to these
    _normalize: bool
    _options: dict[str, Any]  # in full, to fit resamples
    _library: str | None
    _rows: Any
    _columns: Any
    _levels: dict[Any, tuple[Any, ...]]
    _data: Any  # the caller's own object, for `stability` and `diagnose`; never stored
    _reference: Floats | None  # quantiles of T² and Q under cross-validation, once known

    def __post_init__(self) -> None:
        for array in (*self._basis[1:], self._coordinates, self._turn):
            if isinstance(array, np.ndarray):
                array.setflags(write=False)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(n_components={self.n_components}, rotation={self.rotation!r}, "
            f"variance={self.explained_variance_ratio.sum():.1%})"
        )

    @property
    def n_components(self) -> int:
        """The number d of components."""
        return self._basis.count

    @property
    def component_names(self) -> tuple[str, ...]:
        """PC1, PC2, ..., or RC1, RC2, ... once rotated."""
        return tuple(f"{'R' if self.rotation else 'P'}C{k + 1}" for k in range(self.n_components))

    @property
    def feature_names(self) -> tuple[Any, ...] | None:
        """The names of the input's columns, if it had any."""
        return None if self._columns is None else tuple(self._columns)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Those of `selection`."""
        return self.selection.diagnostics

    @property
    def loadings(self) -> Any:
        """Shape (p, d): how far each variable moves for one standard deviation of a component.

        They are in the data's units, or in standard deviations with ``scale=True``. Of each
        component's loadings on the columns that were counted, the largest is positive.
        """
        return self._by_component(self._basis.loadings, self._columns)

    @property
    def scores(self) -> Any:
        """Shape (n, d), with unit variance: a row for each input row. None without the rows."""
        if self._coordinates is None:
            return None
        return self._by_component(self._coordinates[:, : self.n_components], self._rows)

    @property
    def mean(self) -> Any:
        """Shape (p,): what was subtracted from each column."""
        return self._by_variable(self._basis.centre, "mean")

    @property
    def scale(self) -> Any:
        """Shape (p,): the standard deviations with ``scale=True``, and otherwise ones."""
        return self._by_variable(self._basis.scale, "scale")

    @property
    def communalities(self) -> Any:
        """Shape (p,): the share of each variable's variance that the components explain."""
        return self._by_variable(self._communalities, "communality")

    @property
    def _communalities(self) -> Floats:
        unrotated = self._basis.standardised @ np.linalg.inv(self._turn)
        return np.asarray(np.minimum((np.abs(unrotated) ** 2).sum(axis=1), 1))

    @property
    def factor_correlations(self) -> Any:
        """Shape (d, d): the identity, unless the rotation was oblique."""
        return self._by_component(self._correlations, self.component_names)

    @property
    def _correlations(self) -> Floats:
        oblique = self.rotation not in (None, "varimax")
        return rotation.correlations(self._turn) if oblique else np.eye(self.n_components)

    @property
    def explained_variance(self) -> Floats:
        """Shape (d,): each component's variance, over the columns that were counted.

        Without whitening or rotation these are the leading eigenvalues of `selection`.
        """
        with np.errstate(over="ignore", under="ignore"):
            return np.asarray(self.explained_variance_ratio * self._total * self._total)

    @property
    def explained_variance_ratio(self) -> Floats:
        """Shape (d,): the same, as shares of those columns' total variance."""
        relative = self._basis.loadings[self._basis.counted] / self._total
        return rotation.variances(relative, self._correlations)

    @property
    def _total(self) -> float:
        """The root of the total variance, which itself may overflow."""
        return float(lengths((self._basis.spread / self._basis.scale)[self._basis.counted]))

    def _by_component(self, values: Floats, rows: Any) -> Any:
        return labelled(values, self._library, rows, self.component_names)

    def _by_variable(self, values: Floats, name: str) -> Any:
        if self._library is None:
            return values
        return labelled(values[:, None], self._library, self._columns, [name])[name]

    def transform(self, X: Any, *, unshrink: bool = False) -> Any:
        """The scores of new rows.

        Parameters
        ----------
        X : array_like, shape (m, p)
            Anything that :func:`select` takes. Named columns may come in any order. A gap counts
            as its expected value given the rest of its row, and an empty row gets NaN.
        unshrink : bool
            With far more columns than rows, rows outside the fit land nearer to 0 than their like
            within it. This stretches them back. Do not use it on the rows of the fit.

        Returns
        -------
        ndarray or frame, shape (m, d)
        """
        table, model = self._new_rows(X, "X"), self.selection._model
        scores = self._basis.coordinates(table.values)[:, : self.n_components]
        if check.switch("unshrink", unshrink):
            self._as_pca("unshrink")
            scores = scores @ self._basis.unshrinking(model.p / model.dof)
        return labelled(scores, library_of(X), table.rows.names, self.component_names)

    def _new_rows(self, X: Any, name: str) -> Table:
        table = without_codes(
            table_of(with_levels(X, self._levels), name), self._options["na_values"]
        )
        return table._replace(values=in_order(table, self._columns, len(self._basis.centre), name))

    def _own_rows(self, data: Any, purpose: str) -> Table:
        """The data of the fit, which are checked against its scores."""
        before = self._with_rows(purpose)
        if (data := self._data if data is None else data) is None:
            raise ValueError(f"A stored result does not hold the data: give {purpose} data=X.")
        table = self._new_rows(data, "data")
        now = self._basis.coordinates(table.values)
        if now.shape != before.shape or not np.allclose(now, before, atol=1e-6, equal_nan=True):
            raise ValueError(
                "The data are not as they were in the fit: pass those as data=, or fit again."
            )
        return table._replace(values=table.values.tocsr()) if is_sparse(table.values) else table

    def _as_pca(self, purpose: str) -> None:
        """Factors refuse what holds for principal components alone."""

    def diagnose(self, new: Any = None, level: float = 0.95, *, data: Any = None) -> Diagnosis:
        """How far each row lies within the model (Hotelling's T²) and from it (Q).

        The limits come from cross-validation: each row of the fit is judged by a model that was
        fitted without it. So they hold for new rows, also with far more columns than rows.

        Parameters
        ----------
        new : array_like, shape (m, p), optional
            As for :meth:`transform`. By default the rows of the fit, as cross-validated.
        level : float
            The share of ordinary rows that stay under each limit.
        data : array_like, optional
            The data of the fit, if a stored result asks for them.

        Returns
        -------
        Diagnosis
        """
        self._as_pca("diagnose()")
        level, monitor = check.probability("level", level), self._monitor
        table = None if new is None else self._new_rows(new, "new")
        if table is None or self._reference is None:
            own = self._own_rows(data, "diagnose()")
            parts = monitor.cross_validated(own.values)
            vars(self)["_reference"] = monitoring.reference(parts)
        assert self._reference is not None
        levels, *quantiles = self._reference
        parts = parts if table is None else monitor.contributions(table.values)
        rows, library = (
            (self._rows, self._library) if table is None else (table.rows.names, library_of(new))
        )
        t2_limit, q_limit = (monitoring.limit(levels, values, level) for values in quantiles)
        return Diagnosis(t2_limit, q_limit, level, parts, library, rows, self._columns)

    @property
    def _monitor(self) -> monitoring.Monitor:
        basis, options = self._basis.turned(np.linalg.inv(self._turn).astype(float)), self._options
        ordinary = self.selection._ordinary
        unit = basis.scale[basis.counted] if ordinary else noise_levels(basis, False)
        return monitoring.Monitor(
            basis, unit, options["center"], options["scale"] and ordinary, not ordinary
        )

    def _for_storing(self) -> Floats | None:
        """The cross-validated statistics, which a stored model needs for its limits."""
        if (
            self._reference is None
            and len(self._basis.centre) * self.selection.n_samples <= MOST_STORED
        ):
            with suppress(ValueError):
                self.diagnose()
        return self._reference

    def inverse_transform(self, scores: Any) -> Any:
        """The rows, in the data's units, that have these scores.

        Parameters
        ----------
        scores : array_like, shape (m, d)

        Returns
        -------
        ndarray or frame, shape (m, p)
        """
        table = table_of(scores, "scores")
        values = in_order(table, self.component_names, self.n_components, "scores")
        rows = self._basis.rebuilt(np.asarray(values))
        return labelled(rows, library_of(scores), table.rows.names, self._columns)

    def denoised(self) -> Any:
        """The data without their noise, in their own units, and with any gaps filled.

        Every detectable component is used, major or minor, unless :func:`pca` was given
        `n_components`. Each is shrunk, in the whitened data, by the factor that minimises the
        squared error. Rotation makes no difference.

        Returns
        -------
        ndarray or frame, shape (n, p)

        References
        ----------
        M. Gavish and D. L. Donoho (2017), "Optimal shrinkage of singular values".
        """
        rows = self._basis.denoised(self._with_rows("denoised()"))
        return labelled(rows, self._library, self._rows, self._columns)

    def _with_rows(self, purpose: str) -> Floats:
        if self._coordinates is None:
            raise ValueError(
                f"{purpose} needs the rows, which a covariance matrix lacks and without_rows() "
                "leaves out: use the result of ebms.pca."
            )
        return self._coordinates

    def without_rows(self) -> Self:
        """The model alone, to store or share: it scores new rows, and has none of the old.

        The scores, labels and weights of the rows are left out, as are the rows' names in the
        diagnostics. What remains describes the sample as a whole: each column's name, mean, spread
        and loadings, the eigenvalues, and the distributions of the rows' lengths, T² and Q. From
        few rows, or with many components, such summaries still tell something of single rows.

        Returns
        -------
        Components
            Its `scores` is None, and :meth:`denoised` and :meth:`stability` are refused.
        """
        findings = tuple(
            replace(finding, message=NAMED_ROWS.sub("some rows.", finding.message))
            for finding in self.diagnostics
        )
        return replace(
            self,
            selection=replace(self.selection, diagnostics=findings),
            _coordinates=None,
            _options=self._options | {"sample_weight": None},
            _rows=None,
            _data=None,
            _reference=self._for_storing(),
        )

    def rotate(self, method: str = "varimax", *, normalize: bool | None = None) -> Self:
        """The same components, turned so that each variable loads on few of them.

        Parameters
        ----------
        method : {"varimax", "promax", "oblimin", "geomin"}
            Varimax keeps the components uncorrelated. Promax (power 4), oblimin (direct
            quartimin) and geomin (0.01) let them correlate: `loadings` is then the pattern matrix.
        normalize : bool, optional
            Kaiser's normalisation: give every variable the same weight in the criterion. By
            default it is used for varimax, also within promax, and not for the others.

        Returns
        -------
        Components
            In order of variance explained. Rotating again starts from the unrotated components.
        """
        check.one_of("method", method, rotation.METHODS)
        even = (
            method in ("varimax", "promax")
            if normalize is None
            else check.switch("normalize", normalize)
        )
        basis, back = self._basis, np.linalg.inv(self._turn)
        if np.iscomplexobj(basis.pattern):
            raise ValueError("These rotations are for real loadings: leave complex ones unrotated.")
        turn = rotation.rotation(basis.relative @ back, method, even)
        coordinates = None if self._coordinates is None else self._coordinates.copy()
        if coordinates is not None:
            coordinates[:, : basis.count] = (
                coordinates[:, : basis.count] @ np.linalg.inv(back @ turn).T
            )
        return replace(
            self,
            rotation=method,
            _basis=basis.turned(back @ turn),
            _coordinates=coordinates,
            _turn=turn,
            _normalize=even,
        )

    def stability(
        self,
        resamples: int = 200,
        seed: Seed = 0,
        *,
        level: float = 0.95,
        data: Any = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Stability:
        """Bootstrap the count and each loading, with the options and the rotation of this fit.

        Parameters
        ----------
        resamples : int
        seed : int or numpy.random.Generator
        level : float
            The confidence of the intervals.
        data : array_like, optional
            The data of the fit. Needed only after unpickling, since a pickle lacks their noise.
        workers, executor, progress
            As for :func:`scan`. The result does not depend on them.

        Returns
        -------
        Stability
        """
        found: Stability = view("stability", "_api").bootstrap(
            self, self._own_rows(data, "stability()"), resamples, seed, level,
            workers, executor, progress,
        )  # fmt: skip
        return found

    def summary(self, *, cutoff: float = 0.3, sort: bool = True) -> Summary:
        """The standardised loadings, the communalities and the variance explained.

        Parameters
        ----------
        cutoff : float
            Smaller loadings are left blank.
        sort : bool
            Group the variables by the component on which they load most.
        """
        return Summary(view("components_summary").summarise_components(self, cutoff, sort))

    def plot(
        self,
        what: str = "loadings",
        ax: Axes | None = None,
        *,
        components: Any = None,
        groups: Any = None,
    ) -> Any:
        """Draw the loadings, the scores, or both.

        Parameters
        ----------
        what : {"loadings", "heatmap", "curves", "scores", "biplot"}
            "loadings" gives curves where they run smoothly along many columns, as for spectra,
            and otherwise a heat map.
        ax : matplotlib Axes, optional
        components : sequence of int, optional
            Which to show, counting from 1 as their names do. Scores and biplots take two.
        groups : array_like, shape (n,), optional
            A label for each row, by which to colour the scores. A Series is matched by its index.

        Returns
        -------
        Axes
        """
        return view("components_plots").plot_components(self, what, ax, components, groups)

    def to_frame(self) -> Any:
        """A pandas frame with a row for each variable: its loadings and its communality."""
        table = frame(self._basis.loadings, self._columns, self.component_names)
        return table.assign(communality=self._communalities).rename_axis(
            [name or "variable" for name in table.index.names]
        )

    def to_dict(self) -> dict[str, Any]:
        """The attributes, ready for `json.dump`. Values that are not finite are None.

        A complex array becomes a dict of its "real" and "imag" parts.
        """
        bare = replace(self, _library=None)
        names = (
            "n_components", "rotation", "component_names", "loadings", "scores", "mean", "scale",
            "communalities", "factor_correlations", "explained_variance",
            "explained_variance_ratio",
        )  # fmt: skip
        return {
            "format_version": FORMAT_VERSION,
            **{name: _plain(getattr(bare, name)) for name in names},
            "feature_names": plain_names(self._columns),
            "row_names": plain_names(self._rows),
            "selection": self.selection.to_dict(),
        }

    def __getstate__(self) -> dict[str, Any]:
        stored = {"_basis": self._basis._asdict(), "_data": None, "_reference": self._for_storing()}
        return super().__getstate__() | stored

    @classmethod
    def _restored(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        return {"_reference": None} | fields | {"_basis": Basis(**fields["_basis"])}


def _plain(value: Any) -> Any:
    return to_plain({"real": value.real, "imag": value.imag} if np.iscomplexobj(value) else value)
