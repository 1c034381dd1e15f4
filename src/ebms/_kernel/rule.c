/* The paper's evidence along a grid of phi: find each curve's peak and criterion, and either keep
 * the sharpest curve or find the best curve for each candidate. */
#include <string.h>

#include "curves.h"

#define STRIDE 16

static ptrdiff_t argmax(const double *x, ptrdiff_t count) {
    ptrdiff_t best = 0;
    for (ptrdiff_t j = 1; j < count; j++)
        if (x[j] > x[best]) best = j;
    return best;
}

/* C = 2L(k) - L(k-1) - L(k+1); at an end of the curve the one neighbour counts twice. */
static double criterion(const double *curve, ptrdiff_t k, ptrdiff_t count) {
    if (count == 1) return 0;
    return 2 * curve[k] - curve[k > 0 ? k - 1 : 1] - curve[k + 1 < count ? k + 1 : k - 1];
}

/* Conditions on a single phi. */
static void settle(curves *c, double phi, ebms_choice *choice) {
    const double *curve = whole_curve(c, phi);
    for (ptrdiff_t j = 0; j < c->count; j++) {
        choice->support[c->dims[j]] = curve[j];
        choice->best_phi[c->dims[j]] = phi;
    }
}

static void keep_sharpest(curves *c, const ebms_rule *rule, ebms_grid *grid, ebms_choice *choice) {
    const ptrdiff_t last = c->count - 1;
    ptrdiff_t best = 0;
    int best_stage = -1; /* how many of the paper's two screens a curve passes */
    double sharpest = 0;
    for (ptrdiff_t g = 0; g < grid->count; g++) {
        const double *curve = next_curve(c, grid, g);
        const ptrdiff_t k = argmax(curve, c->count);
        int stage = k > 0 && k < last;
        if (stage) stage += (curve[k] - curve[0]) / (double)k > (curve[k] - curve[last]) / (double)(last - k);
        const double sharpness = criterion(curve, k, c->count);
        if (stage > best_stage) {
            for (ptrdiff_t earlier = 0; earlier < g; earlier++) grid->criterion[earlier] = NAN;
            best_stage = stage;
            sharpest = -1;
        }
        grid->peak[g] = (double)c->dims[k];
        grid->criterion[g] = stage == best_stage ? sharpness : NAN;
        if (stage == best_stage && sharpness > sharpest) sharpest = sharpness, best = g;
    }
    if (grid->count > 1 && best_stage < 2) choice->status |= EBMS_ONE_PHASE;
    if (grid->count > 1 && rule->own_grid && (best == 0 || best == grid->count - 1))
        choice->status |= EBMS_PHI_EDGE;
    settle(c, grid->phi[best], choice);
}

/* A candidate's merit is the criterion of the sharpest curve that peaks there. If none does, it is
 * the least fall from a peak, and so negative. */
static void rate_candidates(curves *c, const char *plausible, ebms_grid *grid, ebms_choice *choice) {
    for (ptrdiff_t g = 0; g < grid->count; g++) {
        const double *curve = next_curve(c, grid, g);
        const ptrdiff_t k = argmax(curve, c->count);
        const double sharpness = criterion(curve, k, c->count);
        for (ptrdiff_t j = 0; j < c->count; j++) {
            const ptrdiff_t d = c->dims[j];
            const double merit = j == k ? sharpness : curve[j] - curve[k];
            if (merit > choice->support[d]) choice->support[d] = merit, choice->best_phi[d] = grid->phi[g];
        }
        grid->peak[g] = (double)c->dims[k];
        grid->criterion[g] = plausible[c->dims[k]] ? sharpness : NAN;
    }
}

static int is_sampled(const ebms_grid *grid, ptrdiff_t g) {
    return g % STRIDE == 0 || g == grid->count - 1 || grid->peak[g - 1] != grid->peak[g + 1];
}

/* Along a stretch of the grid the criterion changes about as phi does. So its ends and every
 * STRIDE-th point show where the sharpest curve cannot be, and those parts are taken out. */
static int thin_out(curves *c, const ebms_rule *rule, ebms_grid *grid, ebms_choice *choice) {
    double *room = malloc(3 * (size_t)grid->count * sizeof *room), best = 0;
    if (!room) return -1;
    ebms_grid some = {.phi = room, .criterion = room + grid->count, .peak = room + 2 * grid->count};
    for (ptrdiff_t g = 0; g < grid->count; g++)
        if (is_sampled(grid, g)) some.phi[some.count++] = grid->phi[g];
    keep_sharpest(c, rule, &some, choice);
    for (ptrdiff_t i = 0; i < some.count && !choice->status; i++) best = fmax(best, some.criterion[i]);
    ptrdiff_t kept = 0;
    for (ptrdiff_t g = 0, i = -1; g < grid->count && best > 0; g++) {
        const int sampled = is_sampled(grid, g);
        i += sampled;
        if (fmax(some.criterion[i], some.criterion[i + !sampled]) > 0.85 * best) grid->phi[kept++] = grid->phi[g];
    }
    grid->count = kept ? kept : grid->count, choice->status = 0;
    free(room);
    return 0;
}

static int sharpest(curves *c, const ebms_rule *rule, char *wanted, ebms_grid *grid, ebms_choice *choice) {
    for (ptrdiff_t d = rule->first; d <= rule->last; d++) c->dims[c->count++] = d, wanted[d] = 1;
    if (!rule->own_grid && ebms_fill_grid(c->variance, rule->first, rule->last, wanted, rule->spacing, grid))
        return -1;
    c->exact_ends = 1;
    if (rule->brief && !rule->own_grid && thin_out(c, rule, grid, choice)) return -1;
    keep_sharpest(c, rule, grid, choice);
    return 0;
}

static int each_candidate(curves *c, ptrdiff_t m, const char *plausible, const ebms_rule *rule, ebms_grid *grid,
                          ebms_choice *choice) {
    for (ptrdiff_t d = 0; d < m; d++) /* the criterion needs each one's neighbours too */
        if (plausible[d] || (d > 0 && plausible[d - 1]) || (d + 1 < m && plausible[d + 1])) c->dims[c->count++] = d;
    if (!rule->own_grid && ebms_fill_grid(c->variance, 0, c->dims[c->count - 1], plausible, rule->spacing, grid))
        return -1;
    rate_candidates(c, plausible, grid, choice);
    int peaks = 0;
    for (ptrdiff_t g = 0; g < grid->count; g++) peaks |= plausible[(ptrdiff_t)grid->peak[g]];
    if (rule->own_grid && !peaks) choice->status |= EBMS_PHI_EDGE;
    return 0;
}

/* R_d / (n (p - d)) for the paper's rule, R_d / ((N - d)(p - d)) for the default one. */
static void estimate_noise(ebms_spectrum spectrum, int paper, double *variance) {
    double rest = 0;
    for (ptrdiff_t d = spectrum.size - 1; d >= 0; d--) {
        rest += spectrum.values[d];
        variance[d] = rest / ((spectrum.rows - (paper ? 0 : (double)d)) * (spectrum.features - (double)d));
    }
    for (ptrdiff_t d = spectrum.size - 1; d >= 0; d--) variance[d] /= variance[0];
}

int ebms_choose(const ebms_simd *simd, ebms_spectrum spectrum, const ebms_norms *norms,
                const char *plausible, const ebms_rule *rule, ebms_grid *grid,
                ebms_choice *choice) {
    const ptrdiff_t m = spectrum.size;
    curves c = {.simd = simd, .norms = norms, .variance = choice->variance};
    char *marks = calloc((size_t)m, 1);
    int failed = -1;
    if (open_curves(&c, m) == 0 && marks) {
        estimate_noise(spectrum, rule->paper, choice->variance);
        for (ptrdiff_t d = 0; d < m; d++) choice->support[d] = -INFINITY, choice->best_phi[d] = NAN;
        choice->status = 0;
        failed = plausible ? each_candidate(&c, m, plausible, rule, grid, choice)
                           : sharpest(&c, rule, marks, grid, choice);
    }
    close_curves(&c);
    free(marks);
    return failed;
}


int ebms_sharpness(const ebms_simd *simd, ebms_spectrum spectrum, const ebms_norms *norms, ptrdiff_t count,
                   double *sharpness) {
    const ptrdiff_t m = spectrum.size, last = count < m ? count : m - 1;
    const ebms_spacing one_each = {6, 1, 6};
    double *variance = malloc(14 * (size_t)m * sizeof *variance);
    if (!variance) return -1;
    double *shape = variance + 4 * m, *phi = shape + 3 * m, *value = phi + 3 * m;
    ebms_grid grid = {.phi = variance + m, .width = variance + 2 * m, .peak = variance + 3 * m};
    estimate_noise(spectrum, 1, variance);
    const int failed = ebms_fill_grid(variance, 0, last, memset(value + 3 * m, 1, (size_t)m), one_each, &grid);
    const ptrdiff_t inner = grid.count - 1 - (grid.count > 1 && grid.peak[grid.count - 1] == (double)last);
    for (ptrdiff_t cell = 0; cell < 3 * inner; cell++) {
        const ptrdiff_t g = 1 + cell / 3, d = (ptrdiff_t)grid.peak[g] - 1 + cell % 3;
        phi[cell] = grid.phi[g], shape[cell] = variance[d] / grid.phi[g] + (double)d / 2;
    }
    simd->evidence(norms, shape, phi, 3 * inner, value);
    memset(sharpness, 0, (size_t)count * sizeof *sharpness);
    for (ptrdiff_t g = 0; g < inner; g++) sharpness[(ptrdiff_t)grid.peak[g + 1]] = fmax(criterion(value + 3 * g, 1, 3), 0);
    free(variance);
    return failed;
}
