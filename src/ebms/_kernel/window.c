/* The guarded rule's soft window W(d): the chance that component d ends the signal and that no
 * later one does. docs/method.rst states the formulas; tests/reference.py repeats them slowly. */
#include <math.h>

#include "kernel.h"

#define PI 3.14159265358979323846
#define SPACINGS 8 /* eigenvalues that measure the spacing after a gap */

/* Each logistic score has a midpoint and a slope. */
#define EDGE_AT 2.5
#define EDGE_SLOPE 1.4
#define WHITE_AT 1.1
#define WHITE_SLOPE 1.7
#define GAP_AT 5.4
#define TOWER_AT 1.5
#define RATIO_SLOPE 8.0
#define CAP 0.67 /* share of the candidates past which an answer needs more support */
#define CAP_PENALTY 9.0

static double log_add(double a, double b) {
    double high = a > b ? a : b, distance = fabs(a - b);
    return distance < 36 ? high + log1p(exp(-distance)) : high;
}

static double log_logistic(double x) { return -log_add(0, -x); }

/* Where the j-th largest noise eigenvalue lies below the edge, in Tracy-Widom units. */
static double airy_zero(ptrdiff_t j) { return pow(1.5 * PI * ((double)j - 0.25), 2.0 / 3); }

static void score(ebms_spectrum spectrum, const ebms_scores *scores) {
    const double *e = spectrum.values, longer = fmax(spectrum.rows, spectrum.features);
    const ptrdiff_t m = spectrum.size;
    double reach[SPACINGS + 1], sum = 0, squares = 0;
    for (ptrdiff_t j = 0; j <= SPACINGS; j++) reach[j] = airy_zero(j + 1);
    for (ptrdiff_t d = m - 1; d >= 0; d--) {
        const double rows = spectrum.rows - (double)d, columns = spectrum.features - (double)d;
        const double left = (double)(m - d), value = e[d] / e[0];
        sum += value;
        squares += value * value;
        double a = sqrt(rows - 0.5), b = sqrt(columns - 0.5);
        double centre = (a + b) * (a + b), width = (a + b) * cbrt(1 / a + 1 / b);
        scores->edge[d] = (value * rows * columns / sum - centre) / width;
        double dispersion = left * squares / (sum * sum) - 1;
        scores->sphericity[d] = ((longer - (double)d) * dispersion - left - 1) / 2;
        ptrdiff_t j = (m - d) / 2 < SPACINGS ? (m - d) / 2 : SPACINGS;
        double spacing = j > 0 ? log(e[d] / e[d + j]) / (reach[j] - reach[0]) : 0;
        scores->gap[d] = d > 0 ? log(e[d - 1] / e[d]) / fmax(width / centre, spacing) : 0;
    }
}

/* Fills in log W and returns its mode. */
static ptrdiff_t weigh(ebms_spectrum spectrum, const ebms_scores *scores) {
    const ptrdiff_t m = spectrum.size;
    double *log_weight = scores->log_weight, total = 0, none_later = 0;
    ptrdiff_t above_edge = 0;
    while (above_edge < m && scores->edge[above_edge] > 0) above_edge++;
    for (ptrdiff_t d = m - 1; d >= 1; d--) {
        double gap = RATIO_SLOPE * log(fmax(scores->gap[d], 1e-3) / GAP_AT);
        double white = WHITE_SLOPE * (WHITE_AT - scores->sphericity[d]);
        /* One more component is likelier where many already stand above the edge. */
        double company = log(fmin((double)d, 1 + 2 * (double)above_edge));
        double stands_out = log_add(EDGE_SLOPE * (scores->edge[d - 1] - EDGE_AT) + company, gap - CAP_PENALTY);
        double ends = log_add(gap, white) - ((double)d > CAP * (double)m) * CAP_PENALTY;
        double log_stands = log_logistic(stands_out), log_ends = log_logistic(ends);
        log_weight[d] = log_stands + log_ends + none_later;
        /* 1 - ab = (1 - a) + a(1 - b), and 1 - logistic(x) = logistic(x) exp(-x). */
        none_later += log_stands + log_add(-stands_out, log_ends - ends);
    }
    /* If no component ends the signal, count those that tower over a spectrum of pure noise. */
    for (ptrdiff_t d = 0; d < m; d++) total += spectrum.values[d];
    const double roots = sqrt(spectrum.rows) + sqrt(spectrum.features);
    const double null_edge = total / (spectrum.rows * spectrum.features) * roots * roots;
    for (ptrdiff_t d = m - 1; d >= 1; d--) {
        if (spectrum.values[d - 1] < null_edge) continue;
        double towers = RATIO_SLOPE * log(spectrum.values[d - 1] / (TOWER_AT * null_edge));
        log_weight[d] = log_add(log_weight[d], none_later + log_logistic(towers));
        none_later += log_logistic(-towers);
    }
    log_weight[0] = none_later;
    ptrdiff_t mode = 0;
    for (ptrdiff_t d = 1; d < m; d++)
        if (log_weight[d] > log_weight[mode]) mode = d;
    return mode;
}

void ebms_window(ebms_spectrum spectrum, const ebms_scores *scores) {
    const ptrdiff_t m = spectrum.size;
    for (;;) {
        score(spectrum, scores);
        ptrdiff_t mode = weigh(spectrum, scores);
        if (m - mode > m / 10) break;
        /* A drop within the last tenth marks nearly dependent directions, not the noise:
         * leave them out and look again. */
        double dropped = (double)(spectrum.size - mode);
        if (spectrum.rows < spectrum.features) spectrum.rows -= dropped;
        else spectrum.features -= dropped;
        spectrum.size = mode;
    }
    for (ptrdiff_t d = spectrum.size; d < m; d++) scores->log_weight[d] = -INFINITY;
}
