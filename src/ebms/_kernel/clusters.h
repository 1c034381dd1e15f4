/* Whether the rows, or the columns, fall into as many clusters as the leading vectors allow.
 *
 * On k vectors, columns form k clusters of lines through the origin, as the items of k scales do.
 * Rows get a constant as one more vector, and form k + 1 clusters. Pivots seed the clusters, as in
 * Damle, Minden and Ying (2019), and Lloyd's steps follow. No step depends on order or signs.
 * Each vector lane holds another data set. */
#pragma once
#include "spectrum.h"

#define AXES (EBMS_VECTORS + 1)
#define LLOYD 3
#define MEASURES 8
#define NEARBY 16 /* points that stay in cache between the two halves of a step */
#define EACH_AXIS UNROLL for (int a = 0; a < r; a++)

typedef vector point[AXES];

typedef struct {
    point *x;
    vector *leverage, *left;
    int count;
} cloud;

typedef struct {
    point sum[AXES], weight, square; /* of w x, |w| and w^2 over each cluster */
} clusters;

INLINE vector inner(const vector *x, const vector *y, const int r) {
    vector sum = {0};
    EACH_AXIS sum += x[a] * y[a];
    return sum;
}

INLINE void seed_clusters(const cloud *c, const int r, clusters *found) {
    const vector zero = {0};
    vector top = zero - 1, place = zero;
    point basis[AXES];
    for (int i = 0; i < c->count; i++) {
        const vector left = c->left[i] = c->leverage[i] += c->x[i][r - 1] * c->x[i][r - 1];
        place = PICK(left > top, zero + i, place), top = larger(left, top);
    }
    for (int j = 0; j < r; j++) {
        point pivot;
        for (int v = 0; v < WIDTH; v++) EACH_AXIS LANE(found->sum[j][a]) = LANE(c->x[(int)LANE(place)][a]);
        EACH_AXIS pivot[a] = found->sum[j][a];
        for (int l = 0; l < j; l++) {
            const vector along = inner(basis[l], found->sum[j], r);
            EACH_AXIS pivot[a] -= along * basis[l][a];
        }
        const vector scale = 1 / root(inner(pivot, pivot, r) + 1e-12);
        EACH_AXIS basis[j][a] = pivot[a] *= scale;
        top = zero - 1;
        for (int i = 0; i < c->count && j < r - 1; i++) {
            const vector d = inner(pivot, c->x[i], r), left = c->left[i] -= d * d;
            place = PICK(left > top, zero + i, place), top = larger(left, top);
        }
    }
}

/* A row weighs 1 in its cluster, and a column its loading on the cluster's line. */
INLINE void lloyd_step(const cloud *c, const int r, int constant, clusters *found) {
    const vector zero = {0};
    point unit[AXES], own;
    for (int j = 0; j < r; j++) {
        const vector scale = 1 / root(inner(found->sum[j], found->sum[j], r) + 1e-300);
        EACH_AXIS unit[j][a] = found->sum[j][a] * scale, found->sum[j][a] = zero;
        found->weight[j] = found->square[j] = zero;
    }
    for (int start = 0; start < c->count; start += NEARBY) {
        const int count = c->count - start < NEARBY ? c->count - start : NEARBY;
        point *x = c->x + start;
        vector best[NEARBY], loading[NEARBY], nearest[NEARBY];
        for (int i = 0; i < count; i++) best[i] = zero - 1e30, loading[i] = nearest[i] = zero;
        for (int j = 0; j < r; j++) {
            EACH_AXIS own[a] = unit[j][a];
            for (int i = 0; i < count; i++) {
                const vector d = inner(own, x[i], r), near = larger(d, d * (constant ? 1.0 : -1.0));
                nearest[i] = PICK(near > best[i], zero + j, nearest[i]);
                loading[i] = PICK(near > best[i], d, loading[i]), best[i] = larger(near, best[i]);
            }
        }
        for (int i = 0; i < count && constant; i++) loading[i] = zero + 1;
        for (int j = 0; j < r; j++) {
            vector weight = found->weight[j], square = found->square[j];
            EACH_AXIS own[a] = found->sum[j][a];
            for (int i = 0; i < count; i++) {
                const vector w = PICK(nearest[i] == j, loading[i], zero);
                EACH_AXIS own[a] += w * x[i][a];
                weight += larger(w, -w), square += w * w;
            }
            EACH_AXIS found->sum[j][a] = own[a];
            found->weight[j] = weight, found->square[j] = square;
        }
    }
}

/* With r known to the compiler, a cluster's sums stay in registers. */
static void find_clusters(const cloud *c, int r, int constant, clusters *found) {
#define WITH(r) case r: seed_clusters(c, r, found); for (int step = 0; step < LLOYD; step++) lloyd_step(c, r, constant, found); break;
    switch (r) { WITH(1) WITH(2) WITH(3) WITH(4) WITH(5) WITH(6) WITH(7) WITH(8) WITH(9) WITH(10) WITH(11) WITH(12) WITH(13) }
}

/* How well the clusters span the vectors, on average, for the worst cluster and for the worst
 * direction; the smallest cluster's size and share; the greatest and the mean correlation between
 * clusters; and the weakest cluster's variance, or contrast's, over the next eigenvalue.
 * `values` are the axes' eigenvalues over the first, with 0 for the constant. */
static void rate_clusters(const clusters *found, int r, int c, const vector *values, vector next, double count,
                          double length, vector *out) {
    const vector zero = {0};
    point unit[AXES], weighted, overlap[AXES], scale, variance;
    vector fit = zero, worst = zero + 1, smallest = zero + 1e300, weakest = smallest, top = zero, mean = zero, loosest = zero;
    for (int j = 0; j < r; j++) {
        scale[j] = 1 / root(found->square[j] + 1e-30);
        for (int a = 0; a < r; a++) unit[j][a] = found->sum[j][a] * scale[j], weighted[a] = unit[j][a] * values[a];
        const vector members = found->weight[j] * scale[j];
        overlap[j][j] = inner(unit[j], unit[j], r), variance[j] = inner(weighted, unit[j], r);
        fit += overlap[j][j], worst = smaller(worst, overlap[j][j]), smallest = smaller(smallest, members * members);
        if (!c) weakest = smaller(weakest, variance[j]);
        for (int l = 0; l < j; l++) {
            const vector shared = inner(weighted, unit[l], r), a = scale[j], b = scale[l];
            const vector correlation = shared / root(variance[j] * variance[l] + 1e-300), size = larger(correlation, -correlation);
            overlap[j][l] = overlap[l][j] = inner(unit[j], unit[l], r);
            top = larger(top, larger(correlation, correlation * (c ? 1.0 : -1.0))), mean += size * (2.0 / (r * (r - 1)));
            if (c) weakest = smaller(weakest, (variance[j] * a * a + variance[l] * b * b - 2 * shared * a * b) / (a * a + b * b));
        }
        overlap[j][j] += 0.02;
    }
    for (int j = 0; j < r; j++) { /* Gauss and Jordan's inverse, in place */
        const vector pivot = 1 / overlap[j][j];
        overlap[j][j] = zero + 1;
        for (int a = 0; a < r; a++) overlap[j][a] *= pivot;
        for (int i = 0; i < r; i++) {
            if (i == j) continue;
            const vector factor = overlap[i][j];
            overlap[i][j] = zero;
            for (int a = 0; a < r; a++) overlap[i][a] -= factor * overlap[j][a];
        }
    }
    for (int j = 0; j < r; j++) loosest = larger(loosest, overlap[j][j]);
    out[0] = larger(r - fit, zero) / (r - c) + 0.02, out[1] = 1.02 - worst, out[2] = larger(loosest - 0.98, zero) + 0.02;
    out[3] = 1 + smallest * (length / count), out[4] = smallest * (r / count) + 0.02;
    out[5] = top, out[6] = mean, out[7] = larger(weakest, zero + 1e-30) / next;
    SIMD() for (int i = 0; i < 5 * WIDTH; i++) ((double *)out)[i] = vlog(((double *)out)[i]);
    EACH_LANE LANE(out[7]) = squash(vlog(LANE(out[7])));
}

/* For each count k below `vectors`, the clusters on k vectors, with their change from k - 1 and to
 * k + 1. Each of `sets` data sets has m `values`, and `count` of its `length` rows or columns in
 * `points`. `scratch` has EBMS_CLOUD_ROOM(count) places. */
static void cluster_features(const double *points, const double *values, ptrdiff_t sets, ptrdiff_t vectors, ptrdiff_t count,
                             ptrdiff_t m, double length, int constant, double *scratch, double *features, ptrdiff_t stride) {
    const ptrdiff_t cuts = vectors;
    const double stretch = sqrt(length / (double)count);
    const vector zero = {0};
    point *room = (point *)(scratch + (64 - (uintptr_t)scratch % 64) / 8);
    vector *lines = room[count];
    const cloud c = {room, lines, lines + count, (int)count};
    for (ptrdiff_t first = 0; first < sets; first += WIDTH) {
        vector table[AXES + 1][MEASURES], relative[AXES + 1] = {zero};
        clusters found;
        for (int v = 0; v < WIDTH; v++) {
            const ptrdiff_t set = first + v < sets ? first + v : first;
            for (ptrdiff_t k = 0; k <= vectors; k++) LANE(relative[constant + k]) = values[set * m + (k < m ? k : m - 1)] / values[set * m];
            for (ptrdiff_t k = 0; k < vectors; k++)
                for (ptrdiff_t i = 0; i < count; i++) LANE(c.x[i][constant + k]) = points[(set * vectors + k) * count + i] * stretch;
        }
        for (int i = 0; i < count; i++) c.leverage[i] = zero + constant / (double)count;
        for (int i = 0; i < count && constant; i++) c.x[i][0] = root(c.leverage[i]);
        memset(table, 0, 2 * sizeof *table);
        for (int k = 1, r = 1 + constant; k <= vectors; k++, r++) {
            memcpy(table[k + 1], table[k], sizeof *table);
            if (r >= count) continue;
            find_clusters(&c, r, constant, &found);
            rate_clusters(&found, r, constant, relative, relative[r], (double)count, length, table[k + 1]);
        }
        for (int v = 0; v < WIDTH && first + v < sets; v++) {
            double *out = features + (first + v) * cuts;
            FEATURE(1);
            for (int f = 0; f < MEASURES; f++) {
                FEATURE(LANE(table[k + 1][f]));
                FEATURE(LANE(table[k + 2][f]) - LANE(table[k + 1][f]));
                FEATURE(LANE(table[k + 1][f]) - LANE(table[k][f]));
            }
        }
    }
}
