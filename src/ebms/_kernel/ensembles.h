/* Random-matrix densities of the eigenvalues after, and before, every cut t of one spectrum.
 * Each is a density of the ordered log eigenvalues up to a common shift. docs/method.rst has the
 * formulas, and tests/reference.py repeats them slowly. The loops run across the cuts. */
#pragma once
#include "model.h"
#include "vecmath.h"

#define CUTS EBMS_CUTS
#define EACH_CUT SIMD() for (int v = 0; v < CUTS; v++)
#define FACTORS 8  /* multiplied before one logarithm; each lies between 1e-38 and 1e38 */
#define TIED 1e-9  /* the least relative gap */
#define MOST_STEPS 20
#define SETTLED 0.01 /* the gain of a step, in log density */
#define ROUGHNESS 0.03 /* the median of its log-normal prior, whose log has variance 1 */
#define CERTAINTY 400  /* a variance given as known is right to 1/sqrt of this, */
#define MISTAKEN 1e-4  /* or else wrong, with this density on its logarithm */

static const double LANES[CUTS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* log Gamma(x) for x > 0; error below 1e-6. */
INLINE double rough_lgamma(double x) {
    const double w = x + 3, inverse = 1 / w, square = inverse * inverse;
    return (w - 0.5) * vlog(w) - w + 0.5 * log(2 * PI) +
           inverse * (1. / 12 - square * (1. / 360 - square / 1260)) - vlog(x * (x + 1) * (x + 2));
}

/* log of Barnes's G(z), up to a constant, for z > 0; error below 1e-5. */
INLINE double log_barnes(double z) {
    const double w = z + 3, log_w = vlog(w), inverse = 1 / w, square = inverse * inverse;
    const double series = w * w * (log_w / 2 - 0.75) + w * 0.5 * log(2 * PI) - log_w / 12 - square * (1. / 240 - square / 1008);
    const double stirling = (w - 0.5) * log_w - w + inverse * (1. / 12 - square * (1. / 360 - square / 1260));
    const double pair = (z + 1) * (z + 2);
    return series - 4 * stirling + vlog(z * pair * pair * (z + 2));
}

/* The sum of log Gamma(x + j h) over j < q, for h = 1/2 or 1. Far out, where Barnes's function
 * would cancel, it is expanded about the middle term. */
INLINE double gamma_run(double x, double q, double h) {
    const double end = x + q * h, middle = x + (q - 1) * h / 2, width = q * h / middle;
    const double whole = log_barnes(end) - log_barnes(x), half = log_barnes(end + 0.5) - log_barnes(x + 0.5);
    const double far = q * ((middle - 0.5) * vlog(middle) - middle + 0.5 * log(2 * PI) + 1 / (12 * middle) +
                            h * h * (q * q - 1) / (24 * (middle - 0.5)) * (1 + width * width / 40));
    return width < 0.01 ? far : h < 1 ? whole + half : whole;
}

/* Its first two derivatives in x, to within what Newton's method needs. */
INLINE void gamma_run_slopes(double x, double q, double h, double *first, double *second) {
    /* digamma(z) = digamma(z + 1) - 1/z, and each sum is the integral of its smooth part. */
    const double low = x + 1 - h / 2, high = low + q * h, near = x + h / 2, far = x + (q - 0.5) * h, density = h < 1 ? 2 : 1;
    const double inverse = 1 / (low * high * near * far * x), own = inverse * low * high * near * far;
    const double outer = q * h * inverse * near * far * x, inner = (far - near) * inverse * low * high * x;
    const double log_low = vlog(low), log_high = vlog(high);
    *first = ((high - 0.5) * log_high - (low - 0.5) * log_low - q * h - outer / 12 - vlog(1 + inner * far)) * density - own;
    *second = (log_high - log_low + outer / 2 + inner) * density + own * own;
}

/* For each i, the sum of log |e_i - e_j| over the j after it, or else before it. */
INLINE void repulsion(const double *e, ptrdiff_t m, ptrdiff_t cuts, const int after, double *out) {
    for (ptrdiff_t start = 0; start < cuts; start += CUTS) {
        const ptrdiff_t stop = after || start + CUTS > m ? m : start + CUTS;
        double sum[CUTS] = {0};
        for (ptrdiff_t first = after ? start : 0; first < stop; first += FACTORS) {
            double product[CUTS];
            EACH_CUT product[v] = 1;
            for (ptrdiff_t j = first; j < first + FACTORS && j < m; j++) {
                const double other = e[j], place = (double)(j - start);
                EACH_CUT {
                    const double own = e[start + v], gap = fabs(own - other), least = TIED * (after ? own : other);
                    product[v] *= (after ? LANES[v] < place : LANES[v] > place) ? (gap > least ? gap : least) : 1;
                }
            }
            EACH_CUT sum[v] += vlog_tiny(product[v]);
        }
        EACH_CUT out[start + v] = sum[v];
    }
}

/* Where the search for the log roughness starts: the spread that white noise leaves unexplained,
 * plus about as much as the eigenvalues could hide. */
INLINE double first_roughness(double q, double a, double h, double sum, double log_shortfall) {
    const double k = q * (a + h * (q - 1)), excess = vlog(sum / k) + log_shortfall / q;
    return vlog((excess > 0 ? 2 * excess : 0) + 1 / (4 + k / (3 * h * q) * (q - 1) / (q + 3)));
}

/* A step that turns back goes at most half of the way. */
INLINE double limited(double step, double last) {
    const double reach = step * last < 0 ? fabs(last) / 2 : 1.5;
    return step < -reach ? -reach : step > reach ? reach : step;
}

/* The Jacobi ensemble for the cuts from `start`: Laplace's integral over the log scale u and the
 * log roughness r, by Newton's method. The shared factors are left out. */
static void jacobi(const double *e, ptrdiff_t m, ptrdiff_t start, double a, double h,
                   const double *sum, const double *log_sum, const double *digammas, double *value) {
    const double centre = log(ROUGHNESS), precision = 1;
    double q[CUTS], k[CUTS], r[CUTS], u[CUTS], curvature[CUTS], scale[CUTS], found[CUTS], last[CUTS] = {0};
    EACH_CUT {
        const double left = (double)(m - start) - (double)v;
        q[v] = left > 1 ? left : 1;
        k[v] = q[v] * (a + h * (q[v] - 1));
        r[v] = first_roughness(q[v], a, h, sum[start + v], digammas[start + v] - log_sum[start + v]);
        double first, second;
        gamma_run_slopes(h * q[v] * vexp(-r[v]), q[v], h, &first, &second);
        u[v] = (log_sum[start + v] - digammas[start + v] + first) / q[v];
    }
    for (int step = 0;; step++) {
        double logs[CUTS] = {0}, shares[CUTS] = {0}, squares[CUTS] = {0}, moved = 0;
        EACH_CUT {
            u[v] = u[v] < -80 ? -80 : u[v] > 80 ? 80 : u[v];
            scale[v] = vexp(-u[v]);
        }
        for (ptrdiff_t first = start; first < m; first += FACTORS) {
            /* A product of (1 + x) and its two derivatives give the sums with one division. */
            double p0[CUTS], p1[CUTS], p2[CUTS];
            EACH_CUT p0[v] = 1, p1[v] = p2[v] = 0;
            for (ptrdiff_t j = first; j < first + FACTORS; j++) {
                const double other = e[j], place = (double)(j - start);
                EACH_CUT {
                    const double x = other * (LANES[v] <= place ? scale[v] : 0);
                    p2[v] += (p2[v] + p1[v]) * x, p1[v] += (p1[v] + p0[v]) * x, p0[v] += p0[v] * x;
                }
            }
            EACH_CUT {
                const double inverse = 1 / p0[v], share = p1[v] * inverse;
                logs[v] += vlog(p0[v]), shares[v] += share, squares[v] += share * share - 2 * p2[v] * inverse;
            }
        }
        SIMD(reduction(max : moved)) for (int v = 0; v < CUTS; v++) {
            const double b = h * q[v] * vexp(-r[v]), c = a + b + 2 * h * (q[v] - 1), pull = (r[v] - centre) * precision;
            double top1, top2, own1, own2;
            gamma_run_slopes(c - h * (q[v] - 1), q[v], h, &top1, &top2);
            gamma_run_slopes(b, q[v], h, &own1, &own2);
            const double in_u = c * (shares[v] - squares[v]) + 1e-9, du = (c * shares[v] - k[v]) / in_u;
            const double by_b = top1 - own1 - logs[v] + shares[v] * du, slope = -b * by_b - pull;
            const double bend = precision - b * by_b - b * b * (top2 - own2 + shares[v] * shares[v] / in_u);
            const double in_r = bend > precision / 2 ? bend : precision / 2, dr = slope / in_r;
            const double gain = (du * du * in_u + dr * slope) / 2;
            /* Where the value is taken: the point before this step, plus what the step gains. */
            found[v] = -k[v] * u[v] - c * logs[v] - pull * pull / (2 * precision) + (gain < 1 ? gain : 1);
            curvature[v] = in_u * in_r, scale[v] = b;
            const double taken = limited(dr, last[v]);
            r[v] += last[v] = taken;
            u[v] += (du < -2 ? -2 : du > 2 ? 2 : du) - b * shares[v] / in_u * taken;
            const double unsettled = start + v < m - 1 ? gain : 0;
            moved = unsettled > moved ? unsettled : moved;
        }
        if (moved < SETTLED || step == MOST_STEPS) break;
    }
    EACH_CUT {
        const double b = scale[v];
        value[v] = found[v] + gamma_run(a + b + h * (q[v] - 1), q[v], h) - gamma_run(b, q[v], h) +
                   0.5 * vlog(2 * PI * precision / curvature[v]);
    }
}

/* The Laguerre ensemble with other degrees of freedom, for the same cuts. With fewer, its power a is
 * divided by 1 + r M / q; with `more`, M is multiplied by 1 + r. r is integrated out likewise. */
INLINE void laguerre(const int more, ptrdiff_t m, ptrdiff_t start, double a, double h, const double *sum,
                     const double *log_sum, const double *digammas, double *value) {
    const double centre = log(ROUGHNESS), precision = 1;
    double q[CUTS], r[CUTS], log_total[CUTS], reach[CUTS], power[CUTS], rest[CUTS], last[CUTS] = {0};
    EACH_CUT {
        const double left = (double)(m - start) - (double)v;
        q[v] = left > 1 ? left : 1, log_total[v] = vlog(sum[start + v]), reach[v] = (a / h + q[v] - 1) / q[v];
        const double shortfall = digammas[start + v] - log_sum[start + v];
        const double spread = log_total[v] - vlog(q[v]) - log_sum[start + v] / q[v] + 1e-12;
        const double white = vlog(h * reach[v] * q[v]) - digammas[start + v] / q[v];
        const double flatter = white > spread ? white / spread - 1 : 0;
        r[v] = more ? vlog(flatter + ROUGHNESS / q[v]) : first_roughness(q[v], a, h, sum[start + v], shortfall);
    }
    for (int step = 0;; step++) {
        double moved = 0;
        SIMD(reduction(max : moved)) for (int v = 0; v < CUTS; v++) {
            const double w = vexp(r[v]) * reach[v], kept = more ? 0 : 1 / (1 + w);
            const double x = more ? a + h * q[v] * w : a * kept, k = q[v] * (x + h * (q[v] - 1));
            const double pull = (r[v] - centre) * precision, by_r = more ? x - a : -x * (1 - kept);
            double own1, own2, all1, all2;
            gamma_run_slopes(x, q[v], h, &own1, &own2);
            gamma_run_slopes(k, 1, 0.5, &all1, &all2);
            const double by_x = log_sum[start + v] - own1 + q[v] * (all1 - log_total[v]), slope = by_x * by_r - pull;
            const double bend = precision + by_r * by_r * (own2 - q[v] * q[v] * all2) + by_x * by_r * (more ? -1 : 1 - 2 * kept);
            const double in_r = bend > precision / 2 ? bend : precision / 2, gain = slope * slope / (2 * in_r);
            power[v] = x, rest[v] = (gain < 1 ? gain : 1) - pull * pull / (2 * precision) + 0.5 * vlog(precision / in_r);
            r[v] += last[v] = limited(slope / in_r, last[v]);
            const double unsettled = start + v < m - 1 ? gain : 0;
            moved = unsettled > moved ? unsettled : moved;
        }
        if (moved < SETTLED || step == MOST_STEPS) break;
    }
    EACH_CUT {
        const double k = q[v] * (power[v] + h * (q[v] - 1));
        value[v] = rest[v] + (power[v] - a) * log_sum[start + v] - gamma_run(power[v], q[v], h) + rough_lgamma(k) - k * log_total[v];
    }
}

/* What depends on the shape alone, in EBMS_SHAPE_ROWS rows of `room` places. */
static void shape_terms(ebms_shape shape, double *out) {
    const ptrdiff_t m = shape.size, room = shape.room;
    const double h = shape.half_beta, longer = fmax(shape.rows, shape.features), a = h * (longer - (double)m + 1);
    double *ordering = out, *constant = out + room, *digammas = out + 2 * room, *scaled = out + 3 * room, *run = out + 4 * room;
    SIMD() for (int t = 0; t < (int)room; t++) {
        const double left = (double)m - (double)t, q = left > 1 ? left : 1, d = t > 1 ? t : 1, first = rough_lgamma(1 + h);
        double second;
        /* Selberg's constant, for q values after the cut and for d before it. */
        ordering[t] = rough_lgamma(d + 1) - gamma_run(1 + h, d, h) + d * first;
        run[t] = gamma_run(a, q, h);
        constant[t] = rough_lgamma(q + 1) - gamma_run(1 + h, q, h) + q * first - run[t];
        gamma_run_slopes(a, q, h, digammas + t, &second);
        scaled[t] = rough_lgamma(q * (a + h * (q - 1)));
    }
}

/* Sampling never gives equal eigenvalues, but designed data and population matrices do. Each run
 * of ties gets about the width that sampling would have given it, short of its neighbours. */
static void spread_ties(double *e, ptrdiff_t m, double longer) {
    for (ptrdiff_t first = 0, end; first < m; first = end) {
        for (end = first + 1; end < m && e[end] >= e[first] * (1 - TIED); end++) {}
        if (end == first + 1) continue;
        const double count = (double)(end - first), level = e[first];
        double half = 1.6 * sqrt(count / longer);
        if (first > 0) half = fmin(half, log(e[first - 1] / level));
        if (end < m) half = fmin(half, log(level / e[end]) / 2);
        for (ptrdiff_t j = first; j < end; j++) e[j] = level * exp(half * (1 - (double)(2 * (j - first) + 1) / count));
    }
}

/* `scratch` has EBMS_SCRATCH_ROWS rows, and `out` the rows that model.h names. */
static void ensembles(const double *values, ebms_shape shape, const double *terms,
                        double *scratch, double *out) {
    const ptrdiff_t m = shape.size, cuts = shape.cuts, room = shape.room;
    const double h = shape.half_beta, longer = fmax(shape.rows, shape.features), a = h * (longer - (double)m + 1);
    const double *ordering = terms, *constant = terms + room, *digammas = terms + 2 * room, *scaled = terms + 3 * room;
    const double *run = terms + 4 * room;
    double *e = scratch, *log_e = out + EBMS_LOG_VALUE * room, *sum = e + room, *log_sum = sum + room, *pairs = log_sum + room;
    double *white = out + EBMS_WHITE * room, *coloured = out + EBMS_COLOURED * room;
    double *fewer = out + EBMS_FEWER * room, *more = out + EBMS_MORE * room, *even = out + EBMS_EVEN * room;
    double total = 0;
    for (ptrdiff_t j = 0; j < m; j++) total += values[j];
    const double unit = total / (double)m;
    SIMD() for (ptrdiff_t j = 0; j < m; j++) e[j] = (values[j] > 1e-33 * total ? values[j] : 1e-33 * total) / unit;
    for (ptrdiff_t j = m; j < room; j++) e[j] = 0;
    spread_ties(e, m, longer);
    SIMD() for (ptrdiff_t j = 0; j < room; j++) log_e[j] = vlog(e[j] > 0 ? e[j] : 1);

    repulsion(e, m, cuts, 1, pairs);
    double rest = 0, logs = 0, apart = 0;
    for (ptrdiff_t t = room - 1; t >= 0; t--) {
        if (t < m) rest += e[t], logs += log_e[t], apart += t < cuts ? pairs[t] : 0;
        sum[t] = t < m ? rest : 1, log_sum[t] = logs, pairs[t] = constant[t] + 2 * h * apart + a * logs;
    }
    SIMD() for (int t = 0; t < (int)cuts; t++) {
        const double q = (double)m - (double)t, k = q * (a + h * (q - 1));
        white[t] = pairs[t] + scaled[t] - k * vlog(sum[t]);
    }
    /* Once what is left is white, later cuts have next to no weight under the other laws, and
     * keep the odds against white that they had reached. */
    const double never = shape.only_white ? -1e200 : 0;
    double odds[3] = {never, never, never};
    ptrdiff_t start = 0;
    for (int is_white = never < 0; start < cuts && !is_white; start += CUTS) {
        const ptrdiff_t last = start + CUTS < cuts ? start + CUTS - 1 : cuts - 1;
        jacobi(e, m, start, a, h, sum, log_sum, digammas, coloured + start);
        laguerre(0, m, start, a, h, sum, log_sum, digammas, fewer + start);
        laguerre(1, m, start, a, h, sum, log_sum, digammas, more + start);
        for (ptrdiff_t t = start; t <= last; t++) coloured[t] += pairs[t], fewer[t] += pairs[t] + run[t], more[t] += pairs[t] + run[t];
        if (last == m - 1) coloured[last] = fewer[last] = more[last] = white[last];
        odds[0] = coloured[last] - white[last], odds[1] = fewer[last] - white[last], odds[2] = more[last] - white[last];
        is_white = odds[0] < -1 && odds[1] < -1 && odds[2] < 3 && m - last > CUTS;
    }
    for (ptrdiff_t t = start; t < cuts; t++) coloured[t] = white[t] + odds[0], fewer[t] = white[t] + odds[1], more[t] = white[t] + odds[2];
    /* A known variance is a gamma prior on the precision, where the scale was free, unless it is wrong. */
    for (ptrdiff_t t = 0; shape.variance > 0 && t < cuts; t++) {
        const double q = (double)(m - t), k = q * (a + h * (q - 1)), s = CERTAINTY;
        const double ratio = s * shape.variance / (h * unit * sum[t]);
        const double right = lgamma(k + s) - lgamma(k) - lgamma(s) + s * log(ratio) - (k + s) * log1p(ratio);
        const double factor = log(exp(right) + MISTAKEN);
        white[t] += factor, coloured[t] += factor, fewer[t] += factor, more[t] += factor;
    }

    /* The first d as a Laguerre ensemble: components of one strength. The noise under them adds a
     * constant to each, which narrows them as more rows would. */
    double *top = log_sum, *log_top = sum + 3 * room;
    repulsion(e, m, cuts, 0, even);
    rest = logs = apart = 0;
    for (ptrdiff_t d = 0; d < cuts; d++) {
        top[d] = d ? rest : 1, log_top[d] = logs, pairs[d] = apart;
        rest += e[d], logs += log_e[d], apart += even[d];
    }
    SIMD() for (int t = 0; t < (int)cuts; t++) {
        const double d = t > 1 ? t : 1, under = sum[t] / (shape.rows - (double)t) * d / top[t];
        const double own = under < 0.9 ? 1 - under : 0.1, power = h * (shape.rows / (own * own) - d + 1);
        const double k = d * (power + h * (d - 1));
        const double density = ordering[t] - gamma_run(power, d, h) + 2 * h * pairs[t] + power * log_top[t] + rough_lgamma(k) - k * vlog(top[t]);
        even[t] = t > 1 ? density : 0;
    }
}
