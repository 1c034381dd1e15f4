/* Columns with few distinct values, and the correlations of the normal variables behind them. */
#pragma once
#include "kernel.h"
#include "vecmath.h"

#define SLOTS (EBMS_LEVELS + 1) /* the last is filled only if there are too many values */
#define PAIRS 8                 /* solved at once */
#define EACH_PAIR SIMD() for (int v = 0; v < PAIRS; v++)
#define PRIOR 4.0 /* the precision of a latent correlation, which keeps it finite if a cell is empty */

/* Each column's distinct values, ascending and padded with NaN, and their weights: SLOTS places for
 * each. `weights` is NULL, or packed in the shape of x. NaN is passed over. */
static void tally(const double *x, const double *weights, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride,
                  double *values, double *counts) {
    for (ptrdiff_t j = 0; j < columns; j++, values += SLOTS, counts += SLOTS) {
        int used = 0;
        for (int k = 0; k < SLOTS; k++) values[k] = NAN, counts[k] = 0;
        for (ptrdiff_t i = 0; i < rows && used < SLOTS; i++) {
            const double value = x[i * stride + j];
            if (value != value) continue;
            int k = 0;
            for (int other = 0; other < used; other++) k += values[other] < value;
            if (values[k] != value) {
                for (int later = used++; later > k; later--) values[later] = values[later - 1], counts[later] = counts[later - 1];
                values[k] = value, counts[k] = 0;
            }
            counts[k] += weights ? weights[i * columns + j] : 1;
        }
    }
}

/* Mehler's formula gives two columns the correlation f(rho) = sum_k a_k b_k rho^k, with a and b
 * their Hermite coefficients. This takes away the terms past the first, at the posterior mode of
 * rho, less what sampling alone puts in them. `hermite` has EBMS_TERMS rows of p + PAIRS places. */
static void linearise(double *correlation, const double *hermite, ptrdiff_t p, double rows) {
    const ptrdiff_t room = p + PAIRS;
    for (ptrdiff_t i = 1; i < p; i++) {
        for (ptrdiff_t start = 0; start < i; start += PAIRS) {
            double c[EBMS_TERMS][PAIRS], r[PAIRS], rho[PAIRS], f[PAIRS], slope[PAIRS], linear[PAIRS];
            for (int k = 0; k < EBMS_TERMS; k++) EACH_PAIR c[k][v] = hermite[k * room + i] * hermite[k * room + start + v];
            for (int v = 0; v < PAIRS; v++) r[v] = start + v < i ? correlation[i * p + start + v] : 0, rho[v] = r[v];
            for (int step = 0; step < 6; step++) {
                EACH_PAIR f[v] = slope[v] = 0;
                for (int k = EBMS_TERMS - 1; k >= 0; k--)
                    EACH_PAIR slope[v] = slope[v] * rho[v] + (f[v] += c[k][v]), f[v] *= rho[v];
                EACH_PAIR {
                    const double information = rows * slope[v] * slope[v], inverse = 1 / (information + PRIOR);
                    const double next = rho[v] + (rows * slope[v] * (r[v] - f[v]) - PRIOR * rho[v]) * inverse;
                    linear[v] = r[v] - f[v] + c[0][v] * rho[v] + c[1][v] * information * inverse * inverse;
                    rho[v] = next > 0.9 ? 0.9 : next < -0.9 ? -0.9 : next; /* where the series converges */
                }
            }
            for (ptrdiff_t j = start; j < i && j < start + PAIRS; j++) correlation[i * p + j] = correlation[j * p + i] = linear[j - start];
        }
    }
}
