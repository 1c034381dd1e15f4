/* Everything the compiled core offers to _core.pyx. No function keeps state, prints or
 * calls Python. Those returning int give 0, or -1 when memory ran out. */
#pragma once
#include <stddef.h>

#include "model.h"

/* Row norms as weighted nodes: sum_i F(log r_i) = sum_j weight_j F(log_radius_j). */
typedef struct {
    const double *log_radius, *weight;
    ptrdiff_t count;
    double zeros;    /* rows of norm 0, which have no logarithm */
    double features; /* p */
} ebms_norms;

#define EBMS_STRIP 12 /* eigenvectors found at once */
#define EBMS_GROUP 16 /* matrices solved at once */
#define EBMS_LEVELS 12 /* the most distinct values of a rating */
#define EBMS_TERMS 16 /* of the series for a correlation of ratings */
#define EBMS_SUMS 8 /* what `digest` gives for each vector */
#define EBMS_VECTORS 12 /* the most that features are made from, */
#define EBMS_POINTS 400 /* and the most rows or columns that are clustered */
#define EBMS_FEATURE_ROOM(m) (7 * ((m) + 32))
#define EBMS_CLOUD_ROOM(points) (8 * (EBMS_VECTORS + 3) * (points) + 16)
#define EBMS_LANES_ROOM(m) (4 * (m) * ((m) + 9) + 32)

#define EBMS_UNITS 48  /* in each layer of one network */
#define EBMS_SCORED 16 /* counts scored at once */
#define EBMS_SCORER_ROOM(members) (EBMS_SCORED * EBMS_UNITS * ((members) + 1) + 8)

/* The arrays that _rules/default/scorer.py describes. */
typedef struct {
    const double *first, *first_bias, *second, *second_bias, *last, *direct;
    ptrdiff_t members;
} ebms_network;

/* Feature offset + f of count k is table[f * stride + k]. */
typedef struct {
    const double *table;
    ptrdiff_t offset, inputs, counts, stride;
} ebms_features;

/* The vectorised loops, compiled once for each instruction set. */
typedef struct {
    const char *name;
    void (*log_k)(const double *nu, const double *z, ptrdiff_t count, double *out);
    void (*evidence)(const ebms_norms *norms, const double *shape, const double *phi,
                     ptrdiff_t count, double *out);
    ptrdiff_t (*compress)(double *norms, ptrdiff_t count, double log_accuracy, double *scratch,
                          double *log_radius, double *weight);
    void (*moments)(const double *x, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride,
                    double *mean, double *spread, double *low, double *high);
    void (*standardise)(const double *x, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride,
                        const double *mean, const double *weight, ptrdiff_t lag, double *z,
                        double *products);
    int (*solve_lanes)(double *matrices, int count, ptrdiff_t m, double *bands, double *values,
                       double *scratch);
    void (*tridiagonalise)(double *a, ptrdiff_t m, double *band, double *scratch);
    void (*leading_vectors)(const double *reflectors, const double *band, const double *values,
                            ptrdiff_t m, ptrdiff_t count, double *scratch, double *out);
    void (*shape_terms)(ebms_shape shape, double *out);
    void (*ensembles)(const double *values, ebms_shape shape, const double *terms, double *scratch, double *out);
    void (*digest)(const double *vectors, ptrdiff_t count, ptrdiff_t length, double *leverage, double *out);
    void (*tally)(const double *x, const double *weights, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride,
                  double *scratch, double *values, double *counts);
    void (*linearise)(double *correlation, const double *hermite, ptrdiff_t p, double rows);
    void (*gap_features)(const double *values, const double *logs, ebms_shape shape, double *scratch, double *out,
                         ptrdiff_t stride);
    void (*cut_features)(const double *weights, ptrdiff_t cuts, double *scratch, double *out, ptrdiff_t stride);
    void (*spread_features)(const double *sums, ptrdiff_t cuts, double length, int of_rows, double *out, ptrdiff_t stride);
    void (*cluster_features)(const double *points, const double *values, ptrdiff_t sets, ptrdiff_t vectors, ptrdiff_t count,
                             ptrdiff_t m, double length, int constant, double *scratch, double *out, ptrdiff_t stride);
    void (*invert_lanes)(const double *matrices, const double *ridge, ptrdiff_t count, ptrdiff_t m, double *scratch, double *out);
    void (*score)(const ebms_network *net, const ebms_features *parts, int count, ptrdiff_t counts, double *scratch,
                  double *out, ptrdiff_t stride);
} ebms_simd;

/* The index-th variant this processor can run, slowest first; NULL past the last. */
const ebms_simd *ebms_variant(int index);

/* The m = min(rows, features) squared singular values, descending and positive. */
typedef struct {
    const double *values;
    ptrdiff_t size;
    double rows; /* degrees of freedom: n - 1 after centring */
    double features;
} ebms_spectrum;

/* Values of phi, the length in log phi that each stands for, and what each gave. */
typedef struct {
    double *phi, *width, *criterion, *peak;
    ptrdiff_t count;
} ebms_grid;

typedef struct {
    double step;          /* largest spacing in log phi */
    double least, widest; /* fewest points, and greatest length in log phi, for one peak */
} ebms_spacing;

ptrdiff_t ebms_grid_capacity(ptrdiff_t candidates, ebms_spacing spacing);
int ebms_fill_grid(const double *variance, ptrdiff_t first, ptrdiff_t last, const char *wanted,
                   ebms_spacing spacing, ebms_grid *grid);

typedef struct {
    int paper;    /* which noise estimate to use */
    int own_grid; /* the caller has filled in the grid's phi and width */
    ebms_spacing spacing;
    ptrdiff_t first, last;
    int brief;    /* only the answer is wanted, and not the grid */
} ebms_rule;

enum { EBMS_ONE_PHASE = 1, EBMS_PHI_EDGE = 2 };

/* Each array has one entry for each candidate. */
typedef struct {
    double *variance;     /* the noise estimates, relative to that of d = 0 */
    double *support;      /* the sharpest curve, or else each candidate's merit */
    double *best_phi;     /* phi*, were this candidate the answer */
    int status;
} ebms_choice;

/* The norms are those of the data rescaled to a noise estimate of 1 at d = 0. Finds the best
 * phi for each `plausible` candidate; or, if that is NULL, keeps the sharpest curve. */
int ebms_choose(const ebms_simd *simd, ebms_spectrum spectrum, const ebms_norms *norms,
                const char *plausible, const ebms_rule *rule, ebms_grid *grid,
                ebms_choice *choice);


/* For each of the first `count` candidates, the criterion of the curve in the middle of the range of
 * phi where it is the peak; 0 if there is no such range, and at both ends. */
int ebms_sharpness(const ebms_simd *simd, ebms_spectrum spectrum, const ebms_norms *norms, ptrdiff_t count,
                   double *sharpness);
