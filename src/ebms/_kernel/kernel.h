/* Everything the compiled core offers to _core.pyx. No function keeps state, prints or
 * calls Python. Those returning int give 0, or -1 when memory ran out. */
#pragma once
#include <stddef.h>

/* Row norms as weighted nodes: sum_i F(log r_i) = sum_j weight_j F(log_radius_j). */
typedef struct {
    const double *log_radius, *weight;
    ptrdiff_t count;
    double zeros;    /* rows of norm 0, which have no logarithm */
    double features; /* p */
} ebms_norms;

#define EBMS_STRIP 12 /* eigenvectors found at once */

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
    void (*tridiagonalise)(double *a, ptrdiff_t m, double *band, double *scratch);
    void (*leading_vectors)(const double *reflectors, const double *band, const double *values,
                            ptrdiff_t m, ptrdiff_t count, double *scratch, double *out);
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

/* One entry for each candidate d. */
typedef struct {
    double *log_weight; /* log W(d) */
    double *edge;       /* T_d */
    double *sphericity; /* J_d */
    double *gap;        /* G_d */
} ebms_scores;

/* Nearly dependent directions at the end of the spectrum get weight 0. */
void ebms_window(ebms_spectrum spectrum, const ebms_scores *scores);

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
    int paper;
    int own_grid; /* the caller has filled in the grid's phi and width */
    ebms_spacing spacing;
    ptrdiff_t first, last;
} ebms_rule;

enum { EBMS_ONE_PHASE = 1, EBMS_PHI_EDGE = 2 };

/* Each array has one entry for each candidate. */
typedef struct {
    double *variance;     /* the noise estimates, relative to that of d = 0 */
    double *log_support;  /* log posterior under a flat prior, up to a constant */
    double *best_phi;     /* phi*, were this candidate the answer */
    int status;
} ebms_choice;

/* The norms are those of the data rescaled to a noise estimate of 1 at d = 0. */
int ebms_choose(const ebms_simd *simd, ebms_spectrum spectrum, const ebms_norms *norms,
                const double *log_window, const ebms_rule *rule, ebms_grid *grid,
                ebms_choice *choice);
