/* How singular vectors lie among the rows, or among the columns. */
#pragma once
#include "spectrum.h"

/* With u the k-th vector and h the leverage on the first k, row k of `out` gets the sums of u^2,
 * u^3, u^4, h^2, sqrt(h) and u_i u_(i-1); then the greatest h, and its place. */
static void digest(const double *vectors, ptrdiff_t count, ptrdiff_t length, double *restrict leverage, double *out) {
    for (ptrdiff_t i = 0; i < length; i++) leverage[i] = 0;
    for (const double *u = vectors; u < vectors + count * length; u += length, out += EBMS_SUMS) {
        double second = 0, third = 0, fourth = 0, squares = 0, roots = 0, top = 0;
        SIMD(reduction(+ : second, third, fourth, squares, roots) reduction(max : top))
        for (ptrdiff_t i = 0; i < length; i++) {
            const double square = u[i] * u[i], h = leverage[i] += square;
            second += square, third += square * u[i], fourth += square * square;
            squares += h * h, roots += sqrt(h), top = h > top ? h : top;
        }
        ptrdiff_t place = 0;
        while (place < length - 1 && leverage[place] < top) place++;
        out[0] = second, out[1] = third, out[2] = fourth, out[3] = squares, out[4] = roots;
        out[5] = dot(u, u + 1, length - 1), out[6] = top, out[7] = (double)place;
    }
}


/* For each count k below `cuts`, how evenly components k and k + 1 spread, from those sums. */
static void spread_features(const double *sums, ptrdiff_t cuts, double length, int of_rows, double *out, ptrdiff_t stride) {
    double table[5][EBMS_VECTORS + 1], total = 0;
    for (ptrdiff_t k = 0; k < cuts; k++, sums += EBMS_SUMS) {
        const double own = sums[0] + 1e-100;
        total += own;
        table[0][k + 1] = sums[2] / (own * own) * length / 3 + 1e-3;
        table[1][k + 1] = sums[3] * length / (total * total) / (1 + 2.0 / (double)(k + 1)) + 1e-3;
        table[2][k + 1] = 1.01 - sums[4] / sqrt(length * total);
        table[3][k + 1] = of_rows * fabs(sums[1]) / own * sqrt(length / own); /* a column's sign is arbitrary */
        table[4][k + 1] = sums[6] < 1 ? sums[6] : 1;
    }
    for (int f = 0; f < 5; f++) {
        if (f < 4) EACH_COUNT table[f][k + 1] = f < 3 ? vlog(table[f][k + 1]) : squash(table[f][k + 1]);
        table[f][0] = table[f][1];
        FEATURE(table[f][k]);
        FEATURE(table[f][k + 1]);
    }
    FEATURE(1);
}
