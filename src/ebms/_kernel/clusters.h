/* Whether the rows, or the columns, fall into as many clusters as the leading vectors allow.
 *
 * On k vectors, columns form k clusters of lines through the origin, as the items of k scales do.
 * Rows get a constant as one more vector, and form k + 1 clusters. Pivots seed the clusters, as in
 * Damle, Minden and Ying (2019), and Lloyd's steps follow. No step depends on order or signs. */
#pragma once
#include "spectrum.h"

#define AXES 16 /* room for the vectors and the constant */
#define BATCH 16
#define LLOYD 3
#define EACH_POINT SIMD() for (int v = 0; v < BATCH; v++)
#define EACH_AXIS SIMD() for (int a = 0; a < AXES; a++)
#define MEASURES 8

typedef struct {
    int count, room, constant;
    double by_point[EBMS_POINTS][AXES];
    float by_axis[AXES][EBMS_POINTS]; /* single precision is enough to choose pivots and clusters */
} cloud;

typedef struct {
    double sum[AXES][AXES], weight[AXES], square[AXES]; /* of w x, |w| and w^2 over each cluster */
} clusters;

static void seed_clusters(const cloud *x, int r, const float *leverage, clusters *found) {
    float left[EBMS_POINTS], along[AXES][EBMS_POINTS];
    memcpy(left, leverage, sizeof(float) * (size_t)x->room);
    for (int j = 0; j < r; j++) {
        float top = 0;
        int pivot = 0;
        SIMD(reduction(max : top)) for (int i = 0; i < x->room; i++) top = left[i] > top ? left[i] : top;
        while (pivot < x->count - 1 && left[pivot] < top) pivot++;
        EACH_AXIS found->sum[j][a] = x->by_point[pivot][a];
        const float scale = 1 / sqrtf(top + 1e-20f);
        for (int i = 0; i < x->room && j < r - 1; i += BATCH) {
            float d[BATCH] = {0};
            for (int a = 0; a < r; a++) EACH_POINT d[v] += x->by_axis[a][pivot] * x->by_axis[a][i + v];
            for (int a = 0; a < j; a++) EACH_POINT d[v] -= along[a][pivot] * along[a][i + v];
            EACH_POINT d[v] *= scale, along[j][i + v] = d[v], left[i + v] -= d[v] * d[v];
        }
    }
}

/* A row weighs 1 in its cluster, and a column its loading on the cluster's line. */
static void lloyd_step(const cloud *x, int r, clusters *found) {
    double unit[AXES][AXES];
    float direction[AXES][AXES];
    for (int j = 0; j < r; j++) {
        const double scale = 1 / sqrt(dot(found->sum[j], found->sum[j], r) + 1e-300);
        EACH_AXIS unit[j][a] = a < r ? found->sum[j][a] * scale : 0, direction[j][a] = (float)unit[j][a];
    }
    memset(found, 0, sizeof *found);
    for (int i = 0; i < x->room; i += BATCH) {
        float best[BATCH];
        int nearest[BATCH] = {0};
        EACH_POINT best[v] = -1e30f;
        for (int j = 0; j < r; j++) {
            float d[BATCH] = {0};
            for (int a = 0; a < r; a++) EACH_POINT d[v] += direction[j][a] * x->by_axis[a][i + v];
            if (!x->constant) EACH_POINT d[v] = fabsf(d[v]);
            EACH_POINT nearest[v] = d[v] > best[v] ? j : nearest[v], best[v] = d[v] > best[v] ? d[v] : best[v];
        }
        for (int v = 0; v < BATCH && i + v < x->count; v++) {
            const int j = nearest[v];
            const double *point = x->by_point[i + v], w = x->constant ? 1 : dot(unit[j], point, AXES);
            EACH_AXIS found->sum[j][a] += w * point[a];
            found->weight[j] += fabs(w), found->square[j] += w * w;
        }
    }
}

/* How well the clusters span the vectors, on average, for the worst cluster and for the worst
 * direction; the smallest cluster's size and share; the greatest and the mean correlation between
 * clusters; and the weakest cluster's variance, or contrast's, over the next eigenvalue. */
static void rate_clusters(const cloud *x, int r, const clusters *found, const double *values, double next,
                          double length, double *out) {
    const int c = x->constant;
    double unit[AXES][AXES], weighted[AXES][AXES], overlap[AXES][AXES] = {{0}}, covariance[AXES][AXES], scale[AXES];
    double fit = 0, worst = 1, smallest = INFINITY, top = 0, mean = 0, weakest = INFINITY, loosest = 0;
    for (int j = 0; j < r; j++) {
        scale[j] = 1 / sqrt(found->square[j] + 1e-30);
        for (int a = 0; a < AXES; a++) {
            unit[j][a] = a < r ? found->sum[j][a] * scale[j] : 0;
            weighted[j][a] = a >= c && a < r ? unit[j][a] * values[a - c] / values[0] : 0;
        }
        for (int l = 0; l <= j; l++) overlap[j][l] = overlap[l][j] = dot(unit[j], unit[l], AXES), covariance[j][l] = dot(weighted[j], unit[l], AXES);
        const double members = found->weight[j] * scale[j];
        fit += overlap[j][j], worst = fmin(worst, overlap[j][j]), smallest = fmin(smallest, members * members);
        if (!c) weakest = fmin(weakest, covariance[j][j]);
        for (int l = 0; l < j; l++) {
            const double correlation = covariance[j][l] / sqrt(covariance[j][j] * covariance[l][l] + 1e-300), a = scale[j], b = scale[l];
            const double contrast = (covariance[j][j] * a * a + covariance[l][l] * b * b - 2 * covariance[j][l] * a * b) / (a * a + b * b);
            const double signed_ = c ? correlation : fabs(correlation);
            top = signed_ > top ? signed_ : top, mean += fabs(correlation) * 2 / (r * (r - 1));
            if (c && contrast < weakest) weakest = contrast;
        }
        overlap[j][j] += 0.02;
    }
    for (int j = 0; j < r; j++) { /* Gauss and Jordan's inverse, in place */
        double row[AXES];
        const double pivot = 1 / overlap[j][j];
        EACH_AXIS row[a] = (a == j ? 1 : overlap[j][a]) * pivot;
        for (int i = 0; i < r; i++) {
            const double factor = overlap[i][j];
            EACH_AXIS overlap[i][a] = i == j ? row[a] : (a == j ? 0 : overlap[i][a]) - factor * row[a];
        }
    }
    for (int j = 0; j < r; j++) loosest = fmax(loosest, overlap[j][j]);
    out[0] = log(fmax(r - fit, 0) / (r - c) + 0.02), out[1] = log(1.02 - worst), out[2] = log(fmax(loosest - 0.98, 0) + 0.02);
    out[3] = log1p(smallest * length / x->count), out[4] = log(smallest * r / x->count + 0.02);
    out[5] = top, out[6] = mean, out[7] = asinh(log(fmax(weakest, 1e-30) * values[0] / next));
}

/* For the counts k below `vectors`: how evenly components k and k + 1 spread, from the `sums` of
 * digest.h; and the clusters on k vectors, with their change from k - 1 and to k + 1.
 * `points` has `count` of the `length` rows or columns. */
static void side_features(const double *sums, const double *points, ptrdiff_t vectors, ptrdiff_t count, double length,
                          int constant, const double *values, ptrdiff_t m, double *out, ptrdiff_t stride) {
    const ptrdiff_t cuts = vectors;
    double table[MEASURES][AXES + 2] = {{0}}, total = 0;
    for (ptrdiff_t k = 0; k < vectors; k++, sums += EBMS_SUMS) {
        const double own = sums[0] + 1e-100;
        total += own;
        table[0][k + 1] = log(sums[2] / (own * own) * length / 3 + 1e-3);
        table[1][k + 1] = constant * asinh(fabs(sums[1]) / own * sqrt(length / own)); /* a column's sign is arbitrary */
        table[2][k + 1] = log(sums[3] * length / (total * total) / (1 + 2.0 / (double)(k + 1)) + 1e-3);
        table[3][k + 1] = log(1.01 - sums[4] / sqrt(length * total));
        table[4][k + 1] = fmin(sums[6], 1);
    }
    for (int f = 0; f < 5; f++) {
        table[f][0] = table[f][1];
        FEATURE(table[f][k]);
        FEATURE(table[f][k + 1]);
    }
    FEATURE(1);

    cloud x;
    clusters found;
    float leverage[EBMS_POINTS] = {0};
    x.count = (int)count, x.room = (int)(count + BATCH - 1) / BATCH * BATCH, x.constant = constant;
    const double stretch = sqrt(length / (double)count), flat = 1 / sqrt((double)count);
    for (int a = 0; a < AXES; a++)
        for (int i = 0; i < x.room; i++) {
            const double value = i >= count || a >= vectors + constant ? 0 : a < constant ? flat : points[(a - constant) * count + i] * stretch;
            x.by_point[i][a] = value, x.by_axis[a][i] = (float)value;
        }
    double measures[MEASURES] = {0};
    for (int k = 0; k <= vectors; k++) {
        const int r = k + constant;
        if (r > 0) SIMD() for (int i = 0; i < x.room; i++) leverage[i] += x.by_axis[r - 1][i] * x.by_axis[r - 1][i];
        if (k > 0 && r < count) {
            seed_clusters(&x, r, leverage, &found);
            for (int step = 0; step < LLOYD; step++) lloyd_step(&x, r, &found);
            rate_clusters(&x, r, &found, values, values[k < m ? k : m - 1], length, measures);
        }
        for (int f = 0; f < MEASURES; f++) table[f][k + 1] = measures[f];
    }
    for (int f = 0; f < MEASURES; f++) {
        table[f][0] = 0;
        FEATURE(table[f][k + 1]);
        FEATURE(table[f][k + 2] - table[f][k + 1]);
        FEATURE(table[f][k + 1] - table[f][k]);
    }
}
