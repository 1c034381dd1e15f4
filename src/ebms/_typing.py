"""Array types shared by the package."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = "int | np.random.Generator | None"
Rule: TypeAlias = Literal["guarded", "paper"]
Noise: TypeAlias = Literal["auto", "equal", "unequal"]
Missing: TypeAlias = Literal["raise", "drop", "impute"]
