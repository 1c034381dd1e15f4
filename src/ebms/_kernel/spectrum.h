/* What one spectrum says of each count k. Feature f of count k goes to out[f * stride + k]. */
#pragma once
#include "kernel.h"
#include "vecmath.h"

#define EACH_COUNT SIMD() for (ptrdiff_t k = 0; k < cuts; k++)
#define FEATURE(value) do { EACH_COUNT out[k] = (value); out += stride; } while (0)
#define AHEAD_GAPS 11
#define MARGIN 16 /* before and after each row of scratch */

/* arcsinh: linear near 0, and logarithmic far out. */
INLINE double squash(double x) { return copysign(vlog(fabs(x) + sqrt(x * x + 1)), x); }

INLINE double exp_below(double x) { return x > -690 ? vexp(x) : 0; } /* x <= 0 */

/* Repeats the first and the last of `count` entries, so that a shift stays inside. */
INLINE void pad(double *x, ptrdiff_t count) { x[-1] = x[0], x[count] = x[count + 1] = x[count - 1]; }

/* The gaps around each count, and the distance from the edge of white noise. `logs` has the first
 * `cuts` log eigenvalues over their mean, with ties spread. `scratch` has EBMS_FEATURE_ROOM(m) places. */
static void gap_features(const double *values, const double *logs, ebms_shape shape, double *scratch, double *out,
                         ptrdiff_t stride) {
    const ptrdiff_t m = shape.size, cuts = shape.cuts, room = m + 2 * MARGIN, seen = cuts + AHEAD_GAPS + 1 < m ? cuts + AHEAD_GAPS + 1 : m;
    double *log_e = scratch + MARGIN, *e = log_e + room, *rest = e + room, *gap = rest + room, *a = gap + room, *b = a + room;
    double *unit = b + room, mean = 0, sum = 0;
    for (ptrdiff_t j = 0; j < m; j++) mean += values[j] / (double)m;
    for (ptrdiff_t j = 0; j < m; j++) e[j] = values[j] / mean;
    for (ptrdiff_t j = cuts; j < seen; j++) log_e[j] = log(e[j]);
    EACH_COUNT log_e[k] = logs[k], e[k] = vexp(logs[k]);
    for (ptrdiff_t j = m - 1; j >= 0; j--) rest[j] = sum += e[j];
    for (ptrdiff_t j = -1; j < seen + MARGIN; j++) /* gap[k] lies below component k */
        gap[j] = j > 0 && j < seen && log_e[j - 1] > log_e[j] ? log_e[j - 1] - log_e[j] : 0;
    pad(log_e, seen);

    SIMD() for (ptrdiff_t j = -1; j < cuts + 2; j++) a[j] = vlog(gap[j] + 1e-3);
    for (int shift = -1; shift <= 2; shift++) FEATURE(a[k + shift]);
    FEATURE(vlog((gap[k + 1] + gap[k + 2] + gap[k + 3] + gap[k + 4]) / 4 + 1e-3));
    for (ptrdiff_t k = 0; k < cuts; k++) { /* the widest gap before, and soon after in the upper half */
        a[k] = k > 0 && gap[k - 1] > a[k - 1] ? gap[k - 1] : k > 0 ? a[k - 1] : 0, b[k] = gap[k + 1];
        for (ptrdiff_t j = k + 2; j <= k + AHEAD_GAPS && j < m / 2; j++) b[k] = gap[j] > b[k] ? gap[j] : b[k];
    }
    FEATURE(vlog(a[k] + 1e-3));
    FEATURE(vlog(b[k] + 1e-3));
    const ptrdiff_t falls = cuts < m ? cuts : m - 1; /* of Ahn and Horenstein's growth ratio */
    SIMD() for (ptrdiff_t j = 0; j < falls; j++) a[j] = vlog(vlog1p(e[j] / rest[j + 1]) + 1e-9);
    if (falls == 0) a[0] = 0;
    pad(a, falls > 0 ? falls : 1);
    FEATURE(a[k - 1]);
    FEATURE(a[k]);
    FEATURE(squash(log_e[k - 1] - log_e[0]));
    FEATURE(squash(vlog(rest[k] / rest[0])));
    EACH_COUNT a[k] = squash(2 * log_e[k]);
    pad(a, cuts);
    FEATURE(a[k - 1]);
    FEATURE(a[k]);

    const double longer = fmax(shape.rows, shape.features);
    SIMD() for (int k = 0; k < (int)cuts; k++) {
        const double columns = sqrt((double)m - k), rows = sqrt(longer - k), both = columns * rows / (columns + rows);
        unit[k] = vexp(-vlog(both) / 3) / (columns + rows); /* the relative width of the Tracy-Widom law */
        b[k] = log_e[k] + vlog(both * both / rest[k]);
        a[k] = squash(20 * b[k]), b[k] = squash(b[k] / unit[k] / 2);
    }
    pad(a, cuts), pad(b, cuts);
    FEATURE(squash(gap[k] / unit[k] / 4));
    for (int shift = -1; shift <= 1; shift++) FEATURE(a[k + shift]);
    FEATURE(b[k - 1]);
    FEATURE(b[k]);
    const double edge = 2 * log1p(sqrt(shape.features / shape.rows)) - log(shape.features / (double)m);
    EACH_COUNT a[k] = squash(3 * (log_e[k] - edge)); /* were all of it noise, as in parallel analysis */
    pad(a, cuts);
    FEATURE(a[k - 1]);
    FEATURE(a[k]);
}

/* From the log weights of _spectrum/cuts.py: four readings, each with `cuts` places. */
static void cut_features(const double *weights, ptrdiff_t cuts, double *scratch, double *out, ptrdiff_t stride) {
    const ptrdiff_t room = cuts + 2 * MARGIN;
    double *q = scratch + MARGIN, *below = q + 4 * room, *coloured = below + room, totals[4], shares[4], top = -INFINITY, all = 0;
    for (int r = 0; r < 4; r++) {
        const double *w = weights + r * cuts;
        double highest = w[0], sum = 0, *p = q + r * room;
        for (ptrdiff_t k = 1; k < cuts; k++) highest = w[k] > highest ? w[k] : highest;
        EACH_COUNT p[k] = exp_below(w[k] - highest);
        for (ptrdiff_t k = 0; k < cuts; k++) sum += p[k];
        EACH_COUNT p[k] /= sum;
        totals[r] = highest + log(sum), top = fmax(top, totals[r]);
    }
    for (int r = 0; r < 4; r++) all += shares[r] = exp(totals[r] - top);
    EACH_COUNT q[3 * room + k] = (shares[0] * q[k] + shares[1] * q[room + k] + shares[2] * q[2 * room + k] + shares[3] * q[3 * room + k]) / all;
    for (const double *p = q; p < q + 4 * room; p += room) { /* the last is the mixture of all four */
        below[0] = p[0];
        for (ptrdiff_t k = 1; k < cuts; k++) below[k] = below[k - 1] + p[k];
        FEATURE(p[k]);
        FEATURE(vlog(p[k] + 1e-4));
        FEATURE(vlog(below[k] + 1e-4));
        FEATURE(vlog(1 - below[k] + p[k] + 1e-4));
    }
    memcpy(coloured, weights + 2 * cuts, sizeof(double) * (size_t)cuts), pad(coloured, cuts);
    for (int r = 0; r < 4; r += 1 + (r == 1)) FEATURE(squash(weights[r * cuts + k] - coloured[k]));
    FEATURE(squash(coloured[k - 1] - coloured[k]));
    FEATURE(squash(coloured[k + 1] - coloured[k]));
    FEATURE(squash(coloured[k] - totals[2]));
    SIMD() for (int k = 0; k < (int)cuts; k++) below[k] = vlog(k + 1.0);
    const double white = dot(q, below, cuts);
    FEATURE(white - below[k]);
    FEATURE(shares[1] / all);
    FEATURE(shares[2] / all);
}
