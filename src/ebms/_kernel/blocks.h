/* Passes over a row-major block of data whose rows lie `stride` elements apart. */
#pragma once
#include <stddef.h>

#include "vecmath.h"

/* Each column's mean, root mean square about it, minimum and maximum. Sums are taken about the
 * first row and squares relative to the range, so neither a large mean nor extreme units
 * cost accuracy. A column with NaN or infinity gets a mean that is not finite. */
static void moments(const double *x, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride,
                    double *restrict mean, double *restrict spread, double *restrict low,
                    double *restrict high, double *restrict inverse_range) {
    const double share = 1.0 / (double)rows;
    for (ptrdiff_t j = 0; j < columns; j++) {
        mean[j] = spread[j] = 0;
        low[j] = high[j] = x[j];
    }
    for (ptrdiff_t i = 0; i < rows; i++) {
        const double *row = x + i * stride;
        SIMD() for (ptrdiff_t j = 0; j < columns; j++) {
            double value = row[j], least = low[j], most = high[j];
            mean[j] += (value - x[j]) * share;
            low[j] = value < least ? value : least;
            high[j] = value > most ? value : most;
        }
    }
    SIMD() for (ptrdiff_t j = 0; j < columns; j++) {
        mean[j] += x[j];
        inverse_range[j] = 1 / (high[j] - low[j] + 0x1p-1022);
    }
    for (ptrdiff_t i = 0; i < rows; i++) {
        const double *row = x + i * stride;
        SIMD() for (ptrdiff_t j = 0; j < columns; j++) {
            double relative = (row[j] - mean[j]) * inverse_range[j];
            spread[j] += relative * relative;
        }
    }
    SIMD() for (ptrdiff_t j = 0; j < columns; j++) spread[j] = sqrt(spread[j] * share) / inverse_range[j];
}

/* z = (x - mean) weight, packed, and products[i] = z_i . z_{i - lag} (0 for i < lag). */
static void standardise(const double *x, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride,
                        const double *mean, const double *weight, ptrdiff_t lag, double *z,
                        double *products) {
    for (ptrdiff_t i = 0; i < rows; i++) {
        const double *row = x + i * stride;
        double *out = z + i * columns, sum = 0;
        SIMD() for (ptrdiff_t j = 0; j < columns; j++) out[j] = (row[j] - mean[j]) * weight[j];
        if (i >= lag) {
            const double *other = out - lag * columns;
            /* Sixteen running sums hide the latency of addition. */
            double partial[16] = {0};
            ptrdiff_t j = 0;
            for (; j + 16 <= columns; j += 16) {
                SIMD() for (int k = 0; k < 16; k++) partial[k] += out[j + k] * other[j + k];
            }
            for (; j < columns; j++) sum += out[j] * other[j];
            SIMD(reduction(+ : sum)) for (int k = 0; k < 16; k++) sum += partial[k];
        }
        products[i] = sum;
    }
}
