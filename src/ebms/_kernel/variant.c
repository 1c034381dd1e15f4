/* Compiled once for each instruction set, with VARIANT set to its name. */
#include "blocks.h"
#include "clusters.h"
#include "compress.h"
#include "digest.h"
#include "ensembles.h"
#include "evidence.h"
#include "lanes.h"
#include "levels.h"
#include "scorer.h"
#include "tridiagonal.h"
#include "vectors.h"

#define DEFINE(name) \
    const ebms_simd ebms_##name = {#name, log_k, evidence, compress, moments, standardise, solve_lanes, \
                                   tridiagonalise, leading_vectors, shape_terms, ensembles, digest, tally, \
                                   linearise, gap_features, cut_features, spread_features, cluster_features, \
                                   invert_lanes, score}
#define EXPAND(name) DEFINE(name)

EXPAND(VARIANT);
