"""Derive the kernel's constant tables: python tools/kernel_tables.py > src/ebms/_kernel/tables.h"""

import textwrap
from fractions import Fraction

import mpmath as mp

mp.mp.dps = 60
DEBYE_TERMS = 12
FIT_ORDERS, FIT_ARGUMENTS = 8, 22


def debye():
    """Rows P_k(q), where U_k(t) = t^k P_k(t^2) are the polynomials of DLMF 10.41.9."""
    rows, u = [], {0: Fraction(1)}
    for k in range(DEBYE_TERMS + 1):
        rows.append([u[k + 2 * j] for j in range(k + 1)])
        following = {}
        for power, c in u.items():
            derivative = c * power / 2
            following[power + 1] = following.get(power + 1, 0) + derivative + c / (8 * (power + 1))
            following[power + 3] = (
                following.get(power + 3, 0) - derivative - 5 * c / (8 * (power + 3))
            )
        u = following
    return rows


def chebyshev_points(count):
    return [mp.cos(mp.pi * (j + mp.mpf(1) / 2) / count) for j in range(count)]


def inverse_vandermonde(points):
    return mp.matrix([[x**k for k in range(len(points))] for x in points]) ** -1


def scaled_k_fit():
    """Interpolant of sqrt(z) e^z K_mu(z), in powers of 2 mu^2 - 1 (rows) and 4/z - 1."""
    xs, ts = chebyshev_points(FIT_ORDERS), chebyshev_points(FIT_ARGUMENTS)

    def scaled_k(x, t):
        z = 4 / (t + 1)
        return mp.sqrt(z) * mp.exp(z) * mp.besselk(mp.sqrt((x + 1) / 2), z)

    values = mp.matrix([[scaled_k(x, t) for t in ts] for x in xs])
    return (inverse_vandermonde(xs) * values * inverse_vandermonde(ts).T).tolist()


def numbers(values):
    text = ", ".join(repr(float(value)) for value in values)
    return textwrap.fill(text, 96, initial_indent=" " * 4, subsequent_indent=" " * 4)


def vector(name, meaning, values):
    return (
        f"/* {meaning} */\nstatic const double {name}[{len(values)}] = {{\n{numbers(values)}}};\n"
    )


def matrix(name, meaning, rows):
    body = ",\n".join("   {" + numbers(row).lstrip() + "}" for row in rows)
    shape = f"[{len(rows)}][{len(rows[-1])}]"
    return f"/* {meaning} */\nstatic const double {name}{shape} = {{\n{body}}};\n"


def header():
    reciprocal_gamma = mp.taylor(lambda mu: mp.rgamma(1 + mu), 0, 21)
    log2_high = mp.floor(mp.log(2) * 2**32) / 2**32
    tables = [
        "/* Written by tools/kernel_tables.py. Powers ascend. */\n#pragma once\n",
        vector("LOG2_PARTS", "log 2, split so that whole multiples of the first part are exact.",
               [log2_high, mp.log(2) - log2_high]),
        vector("ATANH", "(2 atanh(s) - 2s) / s^3 in s^2.",
               [Fraction(2, 2 * k + 3) for k in range(10)]),
        vector("EXP", "exp(x).", [1 / mp.factorial(k) for k in range(14)]),
        vector("SINHC", "sinh(x) / x in x^2.", [1 / mp.factorial(2 * k + 1) for k in range(8)]),
        vector("STIRLING", "x times the remainder of Stirling's formula, in 1/x^2.",
               [mp.bernoulli(2 * k) / (2 * k * (2 * k - 1)) for k in range(1, 8)]),
        vector("GAMMA1", "1/Gamma(1 + mu) = GAMMA2 - mu GAMMA1, both in mu^2.",
               [-c for c in reciprocal_gamma[1::2]]),
        vector("GAMMA2", "See GAMMA1.", reciprocal_gamma[::2]),
        matrix("DEBYE", "Row k is P_k(q), with Debye's U_k(t) = t^k P_k(t^2).", debye()),
        matrix("SCALED_K", "sqrt(z) e^z K_mu(z) in 2 mu^2 - 1 (rows) and 4/z - 1 (columns).",
               scaled_k_fit()),
    ]  # fmt: skip
    return "\n".join(tables)


if __name__ == "__main__":
    print(header(), end="")
