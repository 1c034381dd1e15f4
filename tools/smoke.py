"""Run the main job with whatever is installed: python tools/smoke.py [extras]"""

import importlib.util
import io
import json
import subprocess
import sys
import warnings

import matplotlib
import numpy as np

import ebms

matplotlib.use("agg")
warnings.simplefilter("ignore", ebms.EbmsWarning)

X = ebms.simulate.spiked(200, 20, [90, 60, 30], seed=0)
fit, comparison, scan = ebms.select(X), ebms.compare(X), ebms.scan([X] * 300, workers=2)
assert fit.n_components == comparison.n_components["minka"] == 3
assert (scan.n_components == 3).all()
assert "200 observations" in str(fit.summary())
assert "178 observations" in str(ebms.select(ebms.datasets.load_wine(), scale=True).summary())
components, cleaned = ebms.pca(X).rotate("oblimin"), ebms.denoise(X.reshape(10, 20, 20))
assert components.denoised().shape == (200, 20)
assert ebms.select(np.where(X > 8, np.nan, X) * np.arange(1, 21), missing="impute").equalised
assert ebms.select(X.round().clip(-2, 2), noise="ordinal").noise_model == "ordinal"
for result in fit, comparison, scan, fit.sensitivity(), components, cleaned:
    np.ravel(result.plot())[0].figure.savefig(io.BytesIO())

text = "\n".join(",".join(map(str, row)) for row in X)
arguments = [sys.executable, "-m", "ebms", "--json"]
command = subprocess.run(arguments, input=text, capture_output=True, text=True)
if sys.argv[1:] == ["extras"]:
    import dask.array

    from ebms.sklearn import EBMSPCA

    assert json.loads(command.stdout)["n_components"] == 3, command.stderr
    assert EBMSPCA(3).fit_transform(X).shape == (200, 3)
    assert ebms.select(dask.array.from_array(X, (50, 20))).n_components == 3
elif importlib.util.find_spec("pandas") is None:
    assert command.returncode == 2
    assert "ebms[cli]" in command.stderr
print(
    f"ebms {ebms.__version__} works with NumPy {np.__version__} on Python {sys.version.split()[0]}"
)
