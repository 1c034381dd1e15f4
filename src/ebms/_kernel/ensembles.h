/* Random-matrix densities of the eigenvalues after, and before, every cut t of one spectrum.
 * Each is a density of the ordered log eigenvalues up to a common shift. docs/method.rst has the
 * formulas, and tests/reference.py repeats them slowly. The loops run across the cuts.
 *
 * Throughout, e holds the m eigenvalues over their mean, and q = m - t of them lie after the cut.
 * h is 1/2 for real data and 1 for complex data. With M the longer side, a = h (M - m + 1) is the
 * Laguerre ensemble's power (b in the manual), and k = q (a + h (q - 1)). */
#pragma once
#include "model.h"
#include "vecmath.h"

#define CUTS EBMS_CUTS
#define FACTORS 8      /* multiplied before one logarithm; each lies between 1e-38 and 1e38 */
#define TIED 1e-9      /* the least relative gap */
#define CROWDING 0.003 /* of the gaps that sampling leaves, below which eigenvalues are tied */
#define MOST_STEPS 20  /* of Newton's method */
#define SETTLED 0.01   /* the gain of a step, in log density */
#define ROUGHNESS 0.03 /* the median of its log-normal prior, whose log has variance 1 */
#define MOST_BQ 1e13   /* b q in the Jacobi ensemble, whose log density loses 1e-14 of that */
#define CERTAINTY 400  /* a variance given as known is right to 1/sqrt of this, */
#define MISTAKEN 1e-4  /* or else wrong, with this density on its logarithm */
#define NO_ODDS -1e200 /* the log odds of a law that is ruled out */

/* Each lane's number, as a double so that comparing it vectorises. */
static const double LANES[CUTS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* log Gamma(x) for x > 0; error below 1e-6. */
INLINE double rough_lgamma(double x) {
    const double w = x + 3;
    const double inverse = 1 / w;
    const double square = inverse * inverse;
    return (w - 0.5) * vlog(w) - w + 0.5 * log(2 * PI) +
           inverse * (1. / 12 - square * (1. / 360 - square / 1260)) - vlog(x * (x + 1) * (x + 2));
}

/* log of Barnes's G(z), up to a constant, for z > 0; error below 1e-5. */
INLINE double log_barnes(double z) {
    const double w = z + 3;
    const double log_w = vlog(w);
    const double inverse = 1 / w;
    const double square = inverse * inverse;
    const double series = w * w * (log_w / 2 - 0.75) + w * 0.5 * log(2 * PI) - log_w / 12 -
                          square * (1. / 240 - square / 1008);
    const double stirling =
        (w - 0.5) * log_w - w + inverse * (1. / 12 - square * (1. / 360 - square / 1260));
    const double pair = (z + 1) * (z + 2);
    return series - 4 * stirling + vlog(z * pair * pair * (z + 2));
}

/* The sum of log Gamma(x + j h) over j < q, for x > 0 and h = 1/2 or 1. Far out, where Barnes's
 * function would cancel, it is expanded about the middle term. */
INLINE double gamma_run(double x, double q, double h) {
    const double end = x + q * h;
    const double middle = x + (q - 1) * h / 2;
    const double width = q * h / middle;
    const double whole = log_barnes(end) - log_barnes(x);
    const double half = log_barnes(end + 0.5) - log_barnes(x + 0.5);
    const double far =
        q * ((middle - 0.5) * vlog(middle) - middle + 0.5 * log(2 * PI) + 1 / (12 * middle) +
             h * h * (q * q - 1) / (24 * (middle - 0.5)) * (1 + width * width / 40));
    return width < 0.01 ? far : h < 1 ? whole + half : whole;
}

/* Its first two derivatives in x, for x > 0, to within what Newton's method needs. */
INLINE void gamma_run_slopes(double x, double q, double h, double *first, double *second) {
    /* digamma(z) = digamma(z + 1) - 1/z, and each sum is the integral of its smooth part. */
    const double low = x + 1 - h / 2;
    const double high = low + q * h;
    const double near = x + h / 2;
    const double far = x + (q - 0.5) * h;
    const double density = h < 1 ? 2 : 1;
    const double inverse = 1 / (low * high * near * far * x);
    const double own = inverse * low * high * near * far;
    const double outer = q * h * inverse * near * far * x;
    const double inner = (far - near) * inverse * low * high * x;
    /* Newton's method multiplies these by x and x^2, so no term may be of the size of x log x. */
    const double growth = vlog1p(q * h / low);
    const double smooth = q * h * (vlog(high) - 1) + (low - 0.5) * growth - outer / 12;
    *first = (smooth - vlog(1 + inner * far)) * density - own;
    *second = (growth + outer / 2 + inner) * density + own * own;
}

/* For each i < cuts, the sum of log |e_i - e_j| over the j after it, or else before it. e descends,
 * and a gap counts as at least TIED of the greater value. */
INLINE void repulsion(const double *e, ptrdiff_t m, ptrdiff_t cuts, const int after, double *out) {
    for (ptrdiff_t start = 0; start < cuts; start += CUTS) {
        const ptrdiff_t stop = after || start + CUTS > m ? m : start + CUTS;
        double sum[CUTS] = {0};
        for (ptrdiff_t first = after ? start : 0; first < stop; first += FACTORS) {
            double product[CUTS];
            EACH(v, CUTS) product[v] = 1;
            for (ptrdiff_t j = first; j < first + FACTORS && j < m; j++) {
                const double other = e[j];
                const double place = (double)(j - start);
                EACH(v, CUTS) {
                    const double own = e[start + v];
                    const double gap = fabs(own - other);
                    const double least = TIED * (after ? own : other);
                    product[v] *= (after ? LANES[v] < place : LANES[v] > place)
                                      ? (gap > least ? gap : least)
                                      : 1;
                }
            }
            EACH(v, CUTS) sum[v] += vlog_tiny(product[v]);
        }
        EACH(v, CUTS) out[start + v] = sum[v];
    }
}

/* Where the search for the log roughness starts: the spread that white noise leaves unexplained,
 * plus about as much as the eigenvalues could hide. q >= 1 and sum > 0. */
INLINE double first_roughness(double q, double a, double h, double sum, double log_shortfall) {
    const double k = q * (a + h * (q - 1));
    const double excess = vlog(sum / k) + log_shortfall / q;
    return vlog((excess > 0 ? 2 * excess : 0) + 1 / (4 + k / (3 * h * q) * (q - 1) / (q + 3)));
}

/* Newton's step, kept within 1.5; or, if it turns back, within half of the last one. */
INLINE double limited(double step, double last) {
    const double reach = step * last < 0 ? fabs(last) / 2 : 1.5;
    return step < -reach ? -reach : step > reach ? reach : step;
}

/* The Jacobi ensemble for the CUTS cuts from `start`. With b = h q exp(-r), c = a + b + 2h (q - 1)
 * and G(x) = gamma_run(x, q, h), its log density is
 *   G(c - h (q - 1)) - G(b) - k u - c sum_j log(1 + e_j exp(-u)),
 * less the terms that it shares with white noise. The log scale u, within +-80, and the log
 * roughness r, from where b q = MOST_BQ, are integrated out by Laplace's method, at the mode that
 * Newton's method finds. */
static void jacobi(const double *e, ptrdiff_t m, ptrdiff_t start, double a, double h,
                   const double *sum, const double *log_sum, const double *digammas,
                   double *value) {
    const double centre = log(ROUGHNESS);
    const double precision = 1;
    double q[CUTS], k[CUTS], r[CUTS], u[CUTS], curvature[CUTS], scale[CUTS], found_b[CUTS],
        found[CUTS];
    double least[CUTS], last[CUTS] = {0};
    EACH(v, CUTS) {
        const double left = (double)(m - start) - (double)v;
        q[v] = left > 1 ? left : 1;
        k[v] = q[v] * (a + h * (q[v] - 1));
        least[v] = vlog(h * q[v] * q[v] / MOST_BQ);
        const double guess =
            first_roughness(q[v], a, h, sum[start + v], digammas[start + v] - log_sum[start + v]);
        r[v] = guess > least[v] ? guess : least[v];
        double first, second;
        gamma_run_slopes(h * q[v] * vexp(-r[v]), q[v], h, &first, &second);
        u[v] = (log_sum[start + v] - digammas[start + v] + first) / q[v];
    }
    for (int step = 0;; step++) {
        double logs[CUTS] = {0};
        double shares[CUTS] = {0};
        double squares[CUTS] = {0};
        double unsettled = 0;
        EACH(v, CUTS) {
            u[v] = u[v] < -80 ? -80 : u[v] > 80 ? 80 : u[v];
            scale[v] = vexp(-u[v]);
        }
        for (ptrdiff_t first = start; first < m; first += FACTORS) {
            /* A product of (1 + x) and its two derivatives give the sums with one division. */
            double p0[CUTS], p1[CUTS], p2[CUTS];
            EACH(v, CUTS) {
                p0[v] = 1;
                p1[v] = 0;
                p2[v] = 0;
            }
            for (ptrdiff_t j = first; j < first + FACTORS; j++) {
                const double other = e[j];
                const double place = (double)(j - start);
                EACH(v, CUTS) {
                    const double x = other * (LANES[v] <= place ? scale[v] : 0);
                    p2[v] += (p2[v] + p1[v]) * x;
                    p1[v] += (p1[v] + p0[v]) * x;
                    p0[v] += p0[v] * x;
                }
            }
            EACH(v, CUTS) {
                const double inverse = 1 / p0[v];
                const double share = p1[v] * inverse;
                logs[v] += vlog(p0[v]);
                shares[v] += share;
                squares[v] += share * share - 2 * p2[v] * inverse;
            }
        }
        SIMD(reduction(+ : unsettled))
        for (int v = 0; v < CUTS; v++) {
            const double b = h * q[v] * vexp(-r[v]);
            const double c = a + b + 2 * h * (q[v] - 1);
            const double pull = (r[v] - centre) * precision;
            double top1, top2, own1, own2;
            gamma_run_slopes(c - h * (q[v] - 1), q[v], h, &top1, &top2);
            gamma_run_slopes(b, q[v], h, &own1, &own2);
            const double in_u = c * (shares[v] - squares[v]) + 1e-9;
            const double du = (c * shares[v] - k[v]) / in_u;
            const double by_b = top1 - own1 - logs[v] + shares[v] * du;
            const double slope = -b * by_b - pull;
            const double bend =
                precision - b * by_b - b * b * (top2 - own2 + shares[v] * shares[v] / in_u);
            const double in_r = bend > precision / 2 ? bend : precision / 2;
            const double dr = slope / in_r;
            const double gain = (du * du * in_u + dr * slope) / 2;
            /* Where the value is taken: the point before this step, plus what the step gains. */
            found[v] =
                -k[v] * u[v] - c * logs[v] - pull * pull / (2 * precision) + (gain < 1 ? gain : 1);
            curvature[v] = in_u * in_r;
            found_b[v] = b;
            const double taken = limited(dr > least[v] - r[v] ? dr : least[v] - r[v], last[v]);
            last[v] = taken;
            r[v] += taken;
            u[v] += (du < -2 ? -2 : du > 2 ? 2 : du) - b * shares[v] / in_u * taken;
            unsettled += start + v < m - 1 && gain >= SETTLED ? 1 : 0;
        }
        if (unsettled == 0 || step == MOST_STEPS) break;
    }
    EACH(v, CUTS) {
        const double b = found_b[v];
        value[v] = found[v] + gamma_run(a + b + h * (q[v] - 1), q[v], h) - gamma_run(b, q[v], h) +
                   0.5 * vlog(2 * PI * precision / curvature[v]);
    }
}

/* The Laguerre ensemble of another power x, for the same cuts. With k = q (x + h (q - 1)), its log
 * density is
 *   (x - a) sum_j log e_j - gamma_run(x, q, h) + log Gamma(k) - k log sum_j e_j,
 * less the shared terms. With w = exp(r) (M - t) / q, x = a / (1 + w) for fewer degrees of freedom,
 * and x = a + h q w for `more`. The log roughness r is integrated out likewise. */
INLINE void laguerre(const int more, ptrdiff_t m, ptrdiff_t start, double a, double h,
                     const double *sum, const double *log_sum, const double *digammas,
                     double *value) {
    const double centre = log(ROUGHNESS);
    const double precision = 1;
    double q[CUTS], r[CUTS], log_total[CUTS], reach[CUTS], power[CUTS], rest[CUTS];
    double last[CUTS] = {0};
    EACH(v, CUTS) {
        const double left = (double)(m - start) - (double)v;
        q[v] = left > 1 ? left : 1;
        log_total[v] = vlog(sum[start + v]);
        reach[v] = (a / h + q[v] - 1) / q[v];
        const double shortfall = digammas[start + v] - log_sum[start + v];
        const double spread = log_total[v] - vlog(q[v]) - log_sum[start + v] / q[v] + 1e-12;
        const double white = vlog(h * reach[v] * q[v]) - digammas[start + v] / q[v];
        const double flatter = white > spread ? white / spread - 1 : 0;
        r[v] = more ? vlog(flatter + ROUGHNESS / q[v])
                    : first_roughness(q[v], a, h, sum[start + v], shortfall);
    }
    for (int step = 0;; step++) {
        double unsettled = 0;
        SIMD(reduction(+ : unsettled))
        for (int v = 0; v < CUTS; v++) {
            const double w = vexp(r[v]) * reach[v];
            const double kept = more ? 0 : 1 / (1 + w);
            const double x = more ? a + h * q[v] * w : a * kept;
            const double k = q[v] * (x + h * (q[v] - 1));
            const double pull = (r[v] - centre) * precision;
            const double by_r = more ? x - a : -x * (1 - kept);
            double own1, own2, all1, all2;
            gamma_run_slopes(x, q[v], h, &own1, &own2);
            gamma_run_slopes(k, 1, 0.5, &all1, &all2);
            const double by_x = log_sum[start + v] - own1 + q[v] * (all1 - log_total[v]);
            const double slope = by_x * by_r - pull;
            const double bend = precision + by_r * by_r * (own2 - q[v] * q[v] * all2) +
                                by_x * by_r * (more ? -1 : 1 - 2 * kept);
            const double in_r = bend > precision / 2 ? bend : precision / 2;
            const double gain = slope * slope / (2 * in_r);
            power[v] = x;
            rest[v] = (gain < 1 ? gain : 1) - pull * pull / (2 * precision) +
                      0.5 * vlog(precision / in_r);
            last[v] = limited(slope / in_r, last[v]);
            r[v] += last[v];
            unsettled += start + v < m - 1 && gain >= SETTLED ? 1 : 0;
        }
        if (unsettled == 0 || step == MOST_STEPS) break;
    }
    EACH(v, CUTS) {
        const double k = q[v] * (power[v] + h * (q[v] - 1));
        value[v] = rest[v] + (power[v] - a) * log_sum[start + v] - gamma_run(power[v], q[v], h) +
                   rough_lgamma(k) - k * log_total[v];
    }
}

/* a = h (M - m + 1). */
INLINE double laguerre_power(ebms_shape shape) {
    return shape.half_beta * (fmax(shape.rows, shape.features) - (double)shape.size + 1);
}

/* What depends on the shape alone, in the rows of `room` places that model.h names. With Selberg's
 * constant S(n) = log n! + n log Gamma(1 + h) - gamma_run(1 + h, n, h):
 *   ordering = S(t),  run = gamma_run(a, q, h),  constant = S(q) - run,
 *   digammas = d run / da,  scaled = log Gamma(k). */
static void shape_terms(ebms_shape shape, double *out) {
    const ptrdiff_t m = shape.size;
    const ptrdiff_t room = shape.room;
    const double h = shape.half_beta;
    const double a = laguerre_power(shape);
    double *ordering = out + EBMS_ORDERING * room;
    double *constant = out + EBMS_CONSTANT * room;
    double *digammas = out + EBMS_DIGAMMAS * room;
    double *scaled = out + EBMS_SCALED * room;
    double *run = out + EBMS_RUN * room;
    SIMD()
    for (int t = 0; t < (int)room; t++) {
        const double left = (double)m - (double)t;
        const double q = left > 1 ? left : 1;
        const double d = t > 1 ? t : 1;
        const double first = rough_lgamma(1 + h);
        double second;
        ordering[t] = rough_lgamma(d + 1) - gamma_run(1 + h, d, h) + d * first;
        run[t] = gamma_run(a, q, h);
        constant[t] = rough_lgamma(q + 1) - gamma_run(1 + h, q, h) + q * first - run[t];
        gamma_run_slopes(a, q, h, digammas + t, &second);
        scaled[t] = rough_lgamma(q * (a + h * (q - 1)));
    }
}

/* The `count` quantiles, from the top, of the Marchenko-Pastur law of mean `level` and ratio c^2,
 * for 0 < c <= 1. Its values are level x, with x = 1 + c^2 + 2c cos(angle), and the angle has the
 * density 2 sin^2(angle) / (pi x), which is integrated by the midpoint rule. */
static void white_quantiles(double level, double c, ptrdiff_t count, double *out) {
    const double step = PI / (8 * (double)count);
    double passed = 0;
    ptrdiff_t j = 0;
    for (double angle = step / 2; j < count; angle += step) {
        const double cosine = cos(angle);
        const double x = 1 + c * c + 2 * c * cosine;
        const double within = (1 - cosine * cosine) / (4 * x);
        passed += within;
        if (passed < (double)j + 0.5) continue;
        const double beyond = (passed - (double)j - 0.5) / within;
        out[j++] = level * (1 + c * c + 2 * c * cos(angle + (0.5 - beyond) * step));
    }
}

/* The end of the longest run from `first` whose gaps average at most `tied` of e[first]. */
INLINE ptrdiff_t end_of_ties(const double *e, ptrdiff_t first, ptrdiff_t m, double tied) {
    const double gap = tied * e[first];
    ptrdiff_t end = first + 1;
    for (ptrdiff_t j = end; j < m && e[first] - e[j] <= gap * (double)(m - first); j++)
        if (e[first] - e[j] <= gap * (double)(j - first)) end = j + 1;
    return end;
}

/* Sampling leaves relative gaps of about 4 / sqrt(m M). Designed data and population matrices have
 * runs that are equal but for rounding. Each is spread as sampling would have spread it, or less if
 * that would reach its neighbours. e is positive and descends, and m <= longer. */
static void spread_ties(double *e, ptrdiff_t m, double longer) {
    const double tied = CROWDING * 4 / sqrt((double)m * longer);
    ptrdiff_t end;
    for (ptrdiff_t first = 0; first < m; first = end) {
        end = end_of_ties(e, first, m, tied);
        if (end == first + 1) continue;
        const double level = (e[first] + e[end - 1]) / 2;
        double c = sqrt((double)(end - first) / (longer - (double)first));
        if (first > 0) c = fmin(c, sqrt(e[first - 1] / level) - 1);
        if (end < m) c = fmin(c, 1 - pow(e[end] / level, 0.25));
        if (c * level > e[first] - level) white_quantiles(level, c, end - first, e + first);
    }
}

/* What the laws of one spectrum share. Each row has a place for each cut. */
typedef struct {
    double h, a;
    double unit; /* the mean eigenvalue */
    double *e, *log_e;
    double *sum, *log_sum; /* of e and of log e, after the cut */
    double *shared; /* constant + a log_sum + 2h sum log(e_i - e_j), over the pairs after the cut */
} tails;

/* Fills the rows of `tail`, and its unit. `values` descend and have a positive sum; those below
 * 1e-33 of it are raised to that. */
INLINE void sum_tails(const double *values, ebms_shape shape, const double *terms, tails *tail) {
    const ptrdiff_t m = shape.size;
    const ptrdiff_t room = shape.room;
    const double *constant = terms + EBMS_CONSTANT * room;
    double *e = tail->e;
    double *log_e = tail->log_e;
    double total = 0;
    for (ptrdiff_t j = 0; j < m; j++) total += values[j];
    const double unit = total / (double)m;
    tail->unit = unit;
    SIMD()
    for (ptrdiff_t j = 0; j < m; j++)
        e[j] = (values[j] > 1e-33 * total ? values[j] : 1e-33 * total) / unit;
    for (ptrdiff_t j = m; j < room; j++) e[j] = 0;
    spread_ties(e, m, fmax(shape.rows, shape.features));
    SIMD()
    for (ptrdiff_t j = 0; j < room; j++) log_e[j] = vlog(e[j] > 0 ? e[j] : 1);

    double *pairs = tail->shared; /* each is read before its place is written */
    repulsion(e, m, shape.cuts, 1, pairs);
    double rest = 0;
    double logs = 0;
    double apart = 0;
    for (ptrdiff_t t = room - 1; t >= 0; t--) {
        if (t < m) {
            rest += e[t];
            logs += log_e[t];
            apart += t < shape.cuts ? pairs[t] : 0;
        }
        tail->sum[t] = t < m ? rest : 1;
        tail->log_sum[t] = logs;
        tail->shared[t] = constant[t] + 2 * tail->h * apart + tail->a * logs;
    }
}

/* White noise of unknown variance after each cut: shared + log Gamma(k) - k log sum. */
INLINE void white_noise(tails tail, ebms_shape shape, const double *terms, double *out) {
    const double *scaled = terms + EBMS_SCALED * shape.room;
    double *white = out + EBMS_WHITE * shape.room;
    SIMD()
    for (int t = 0; t < (int)shape.cuts; t++) {
        const double q = (double)shape.size - (double)t;
        const double k = q * (tail.a + tail.h * (q - 1));
        white[t] = tail.shared[t] + scaled[t] - k * vlog(tail.sum[t]);
    }
}

/* The three other laws of the noise, after white_noise. Once what is left is white, later cuts have
 * next to no weight under them, and keep the log odds against white that they had reached. */
INLINE void rough_noise(tails tail, ebms_shape shape, const double *terms, double *out) {
    const ptrdiff_t m = shape.size;
    const ptrdiff_t cuts = shape.cuts;
    const ptrdiff_t room = shape.room;
    const double *digammas = terms + EBMS_DIGAMMAS * room;
    const double *run = terms + EBMS_RUN * room;
    const double *white = out + EBMS_WHITE * room;
    double *coloured = out + EBMS_COLOURED * room;
    double *fewer = out + EBMS_FEWER * room;
    double *more = out + EBMS_MORE * room;
    double coloured_odds = NO_ODDS;
    double fewer_odds = NO_ODDS;
    double more_odds = NO_ODDS;
    int is_white = shape.only_white;
    ptrdiff_t start = 0;
    for (; start < cuts && !is_white; start += CUTS) {
        const ptrdiff_t last = start + CUTS < cuts ? start + CUTS - 1 : cuts - 1;
        jacobi(tail.e, m, start, tail.a, tail.h, tail.sum, tail.log_sum, digammas,
               coloured + start);
        laguerre(0, m, start, tail.a, tail.h, tail.sum, tail.log_sum, digammas, fewer + start);
        laguerre(1, m, start, tail.a, tail.h, tail.sum, tail.log_sum, digammas, more + start);
        for (ptrdiff_t t = start; t <= last; t++) {
            coloured[t] += tail.shared[t];
            fewer[t] += tail.shared[t] + run[t];
            more[t] += tail.shared[t] + run[t];
        }
        if (last == m - 1) { /* one eigenvalue has no shape */
            coloured[last] = white[last];
            fewer[last] = white[last];
            more[last] = white[last];
        }
        coloured_odds = coloured[last] - white[last];
        fewer_odds = fewer[last] - white[last];
        more_odds = more[last] - white[last];
        is_white = coloured_odds < -1 && fewer_odds < -1 && more_odds < 3 && m - last > CUTS;
    }
    for (ptrdiff_t t = start; t < cuts; t++) {
        coloured[t] = white[t] + coloured_odds;
        fewer[t] = white[t] + fewer_odds;
        more[t] = white[t] + more_odds;
    }
}

/* A known variance > 0 is a gamma prior of shape s = CERTAINTY on the precision, where the scale
 * was free, unless it is wrong. Each law of the noise gains the factor
 *   x^s (1 + x)^-(k + s) / B(k, s) + MISTAKEN,  with x = s variance / (h unit sum). */
INLINE void know_variance(tails tail, ebms_shape shape, double *out) {
    for (ptrdiff_t t = 0; t < shape.cuts; t++) {
        const double q = (double)(shape.size - t);
        const double k = q * (tail.a + tail.h * (q - 1));
        const double s = CERTAINTY;
        const double ratio = s * shape.variance / (tail.h * tail.unit * tail.sum[t]);
        const double right =
            lgamma(k + s) - lgamma(k) - lgamma(s) + s * log(ratio) - (k + s) * log1p(ratio);
        const double factor = log(exp(right) + MISTAKEN);
        for (int law = EBMS_WHITE; law <= EBMS_MORE; law++) out[law * shape.room + t] += factor;
    }
}

/* The first t >= 2 eigenvalues as a Laguerre ensemble: components of one strength. The noise is a
 * share u <= 0.9 of each, which narrows them as rows / (1 - u)^2 rows would. `spare` is a row of
 * scratch, and the tail's rows log_sum and shared are overwritten. */
INLINE void even_components(tails tail, ebms_shape shape, const double *terms, double *spare,
                            double *out) {
    const double h = tail.h;
    const double *ordering = terms + EBMS_ORDERING * shape.room;
    double *even = out + EBMS_EVEN * shape.room;
    double *top = tail.log_sum;
    double *log_top = spare;
    double *pairs = tail.shared;
    repulsion(tail.e, shape.size, shape.cuts, 0, even);
    double sum = 0;
    double logs = 0;
    double apart = 0;
    for (ptrdiff_t d = 0; d < shape.cuts; d++) {
        top[d] = d ? sum : 1;
        log_top[d] = logs;
        pairs[d] = apart;
        sum += tail.e[d];
        logs += tail.log_e[d];
        apart += even[d];
    }
    SIMD()
    for (int t = 0; t < (int)shape.cuts; t++) {
        const double d = t > 1 ? t : 1;
        const double under = tail.sum[t] / (shape.rows - (double)t) * d / top[t];
        const double own = under < 0.9 ? 1 - under : 0.1;
        const double power = h * (shape.rows / (own * own) - d + 1);
        const double k = d * (power + h * (d - 1));
        const double density = ordering[t] - gamma_run(power, d, h) + 2 * h * pairs[t] +
                               power * log_top[t] + rough_lgamma(k) - k * vlog(top[t]);
        even[t] = t > 1 ? density : 0;
    }
}

/* Every law at each cut, for 0 < cuts <= m <= min(rows, features). `terms` are from shape_terms,
 * `scratch` has EBMS_SCRATCH_ROWS rows, and `out` the rows that model.h names. */
static void ensembles(const double *values, ebms_shape shape, const double *terms, double *scratch,
                      double *out) {
    const ptrdiff_t room = shape.room;
    tails tail = {
        .h = shape.half_beta,
        .a = laguerre_power(shape),
        .e = scratch,
        .log_e = out + EBMS_LOG_VALUE * room,
        .sum = scratch + room,
        .log_sum = scratch + 2 * room,
        .shared = scratch + 3 * room,
    };
    sum_tails(values, shape, terms, &tail);
    white_noise(tail, shape, terms, out);
    rough_noise(tail, shape, terms, out);
    if (shape.variance > 0) know_variance(tail, shape, out);
    even_components(tail, shape, terms, scratch + 4 * room, out);
}
