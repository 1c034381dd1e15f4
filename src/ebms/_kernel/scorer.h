/* The default rule's networks, for the counts of one data set. */
#pragma once
#include "kernel.h"
#include "vecmath.h"

#define ACROSS_UNITS (WIDTH == 8 ? 6 : 3) /* vectors; with four counts at once they fill the registers */

/* out[k][u] += sum_f x[k * by_count + f * by_input] w[f][u]. `units` is a multiple of 48. */
static void add_layer(const double *x, ptrdiff_t by_count, ptrdiff_t by_input, ptrdiff_t counts, ptrdiff_t inputs,
                      const double *w, ptrdiff_t units, double *out) {
    for (ptrdiff_t u = 0; u < units; u += ACROSS_UNITS * WIDTH) {
        for (ptrdiff_t k = 0; k < counts; k += 4) {
            vector sums[4][ACROSS_UNITS] ;
            memset(sums, 0, sizeof sums);
            ptrdiff_t at[4];
            for (int i = 0; i < 4; i++) at[i] = (k + i < counts ? k + i : k) * by_count;
            for (ptrdiff_t f = 0; f < inputs; f++) {
                const vector *row = (const vector *)(w + f * units + u);
                UNROLL for (int i = 0; i < 4; i++) UNROLL for (int j = 0; j < ACROSS_UNITS; j++) sums[i][j] += row[j] * x[at[i] + f * by_input];
            }
            UNROLL for (int i = 0; i < 4; i++)
                if (k + i < counts) UNROLL for (int j = 0; j < ACROSS_UNITS; j++) ((vector *)(out + (k + i) * units + u))[j] += sums[i][j];
        }
    }
}

/* `parts` hold the features. `scratch` has EBMS_SCORER_ROOM places, and the two scores of count k go to
 * out[k] and out[stride + k]. */
static void score(const ebms_network *net, const ebms_features *parts, int count, ptrdiff_t counts, double *scratch,
                  double *out, ptrdiff_t stride) {
    const ptrdiff_t width = EBMS_UNITS, units = net->members * width;
    double *first = scratch + (64 - (uintptr_t)scratch % 64) / 8, *second = first + EBMS_SCORED * units;
    for (ptrdiff_t start = 0; start < counts; start += EBMS_SCORED) {
        const ptrdiff_t size = counts - start < EBMS_SCORED ? counts - start : EBMS_SCORED;
        double scores[2][EBMS_SCORED] = {{0}};
        for (ptrdiff_t k = 0; k < size; k++) memcpy(first + k * units, net->first_bias, sizeof(double) * (size_t)units);
        for (const ebms_features *part = parts; part < parts + count; part++) {
            const ptrdiff_t own = part->counts - start < size ? part->counts - start : size;
            if (own <= 0) continue;
            add_layer(part->table + start, 1, part->stride, own, part->inputs, net->first + part->offset * units, units, first);
            for (ptrdiff_t f = 0; f < part->inputs; f++) {
                const double *x = part->table + f * part->stride + start, *w = net->direct + 2 * (part->offset + f);
                SIMD() for (ptrdiff_t k = 0; k < own; k++) scores[0][k] += w[0] * x[k], scores[1][k] += w[1] * x[k];
            }
        }
        SIMD() for (ptrdiff_t i = 0; i < size * units; i++) first[i] = first[i] > 0 ? first[i] : 0;
        for (ptrdiff_t m = 0; m < net->members; m++) {
            const double *last = net->last + m * 2 * width;
            for (ptrdiff_t k = 0; k < size; k++) memcpy(second + k * width, net->second_bias + m * width, sizeof(double) * (size_t)width);
            add_layer(first + m * width, units, 1, size, width, net->second + m * width * width, width, second);
            SIMD() for (ptrdiff_t i = 0; i < size * width; i++) second[i] = second[i] > 0 ? second[i] : 0;
            for (ptrdiff_t k = 0; k < size; k++)
                for (int head = 0; head < 2; head++) scores[head][k] += dot(second + k * width, last + head * width, width);
        }
        for (ptrdiff_t k = 0; k < size; k++) out[start + k] = scores[0][k], out[stride + start + k] = scores[1][k];
    }
}
