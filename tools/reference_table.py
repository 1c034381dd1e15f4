"""High-precision log K for the tests: python tools/reference_table.py > tests/data/log_k.csv

The values come from the trapezoid rule on K = (1/2) int exp(nu t - z cosh t) dt about its saddle,
a method that the kernel does not use.
"""

import mpmath as mp
import numpy as np


def log_k(nu, z):
    with mp.workdps(40 + int(np.log10(max(abs(nu), z, 1)))):
        nu, z = abs(mp.mpf(nu)), mp.mpf(z)
        s = mp.hypot(nu, z)
        step, total = min(1, 2 / mp.sqrt(s)) / mp.mpf(6), mp.mpf(1)
        for signed in (step, -step):
            u, fall = signed, 0
            while fall < 70:
                fall = (s + nu) / 2 * (mp.expm1(u) - u) + z**2 / (s + nu) / 2 * (mp.expm1(-u) + u)
                total += mp.exp(-fall)
                u += signed
        return nu * mp.asinh(nu / z) - s + mp.log(total * step / 2)


def points():
    rng = np.random.default_rng(0)
    for nu in (0, 1e-9, 0.3, 0.5, 1, 1.5, 7.49, 24.5, 60, 1e3, 1e6):
        for z in (
            5e-324,
            1e-300,
            1e-151,
            1e-149,
            1e-8,
            0.5,
            2,
            2.000001,
            30,
            1e5,
            1e149,
            1e151,
            1e300,
        ):
            yield nu, z
    for s in (25, 200):  # both sides of each switch of method
        for angle in np.linspace(0.01, np.pi / 2, 12):
            for side in (1 - 1e-9, 1 + 1e-9):
                yield s * side * np.cos(angle), s * side * np.sin(angle)
    for _ in range(200):
        yield rng.uniform(-26, 26), 10 ** rng.uniform(-2, 1.5)
    for nu in 10 ** rng.uniform(0, 6, 60):  # where log K crosses zero
        yield nu, 0.6627 * nu


if __name__ == "__main__":
    print("nu,z,log_k")
    for nu, z in points():
        print(f"{float(nu)!r},{float(z)!r},{mp.nstr(log_k(nu, z), 18)}")
