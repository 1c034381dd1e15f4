/* How singular vectors lie among the rows, or among the columns. */
#pragma once
#include "kernel.h"
#include "vecmath.h"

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
