# The features of the default rule. Each function fills a block of shape (features, B, counts).

cdef enum:
    OF_GAPS = 21
    OF_CUTS = 25
    OF_SPREAD = 11
    OF_CLUSTERS = 25
    MOST_PARTS = 4

MOST_VECTORS, MOST_POINTS = EBMS_VECTORS, EBMS_POINTS


def spectrum_features(const double[:, ::1] values, const double[:, :] logs,
                      const double[:, :, ::1] weights, double rows, double features,
                      double[:, :, ::1] out):
    cdef ptrdiff_t b, size = values.shape[0], m = values.shape[1], cuts = out.shape[2]
    require(0 < cuts <= m <= min(rows, features) and out.shape[0] == OF_GAPS + OF_CUTS
            and size == logs.shape[0] == weights.shape[0] == out.shape[1] and weights.shape[1] == 4
            and cuts == logs.shape[1] == weights.shape[2] and logs.strides[1] == sizeof(double),
            "shapes disagree")
    cdef ebms_shape shape = ebms_shape(m, cuts, m, rows, features, 0.5, 0, 0)
    cdef double[::1] work = np.empty(EBMS_FEATURE_ROOM(m))
    with nogil:
        for b in range(size):
            simd.gap_features(&values[b, 0], &logs[b, 0], shape, &work[0], &out[0, b, 0], size * cuts)
            simd.cut_features(&weights[b, 0, 0], cuts, &work[0], &out[OF_GAPS, b, 0], size * cuts)


def spread_features(const double[:, :, ::1] sums, double length, bint of_rows, double[:, :, ::1] out):
    cdef ptrdiff_t b, size = sums.shape[0], vectors = sums.shape[1]
    require(out.shape[0] == OF_SPREAD and out.shape[1] == size and sums.shape[2] == EBMS_SUMS
            and 0 < out.shape[2] == vectors <= EBMS_VECTORS, "shapes disagree")
    with nogil:
        for b in range(size):
            simd.spread_features(&sums[b, 0, 0], vectors, length, of_rows, &out[0, b, 0], size * vectors)


def cluster_features(const double[:, ::1] values, const double[:, :, ::1] points, double length,
                     bint of_rows, double[:, :, ::1] out):
    cdef ptrdiff_t size = values.shape[0], vectors = points.shape[1], count = points.shape[2]
    require(0 < size == points.shape[0] == out.shape[1] and out.shape[0] == OF_CLUSTERS and count > 0
            and 0 < vectors == out.shape[2] <= min(<ptrdiff_t>EBMS_VECTORS, values.shape[1]),
            "shapes disagree")
    cdef double[::1] work = np.empty(EBMS_CLOUD_ROOM(count))
    with nogil:
        simd.cluster_features(&points[0, 0, 0], &values[0, 0], size, vectors, count, values.shape[1],
                              length, of_rows, &work[0], &out[0, 0, 0], size * vectors)


def sharpness(const double[:, ::1] values, double rows, double features, const double[:, :, ::1] nodes,
              const Py_ssize_t[::1] counts, ptrdiff_t candidates):
    cdef ptrdiff_t b, size = values.shape[0], m = values.shape[1]
    require(0 < candidates <= m and nodes.shape[1] == 2 and size == nodes.shape[0] == counts.shape[0],
            "shapes disagree")
    result = np.empty((size, candidates))
    cdef double[:, ::1] out = result
    cdef ebms_norms norms
    cdef int failed = 0
    with nogil:
        for b in range(size):
            norms = ebms_norms(&nodes[b, 0, 0], &nodes[b, 1, 0], counts[b], 0, features)
            failed |= ebms_sharpness(simd, ebms_spectrum(&values[b, 0], m, rows, features), &norms,
                                     candidates, &out[b, 0])
    if failed:
        raise MemoryError
    return result


def score(list parts, const double[:, ::1] first, const double[::1] first_bias,
          const double[:, :, ::1] second, const double[:, ::1] second_bias,
          const double[:, :, ::1] last, const double[:, ::1] direct):
    cdef ptrdiff_t b, i, members = second.shape[0], count = len(parts), units = members * EBMS_UNITS
    require(0 < count <= MOST_PARTS and first.shape[1] == first_bias.shape[0] == units
            and second.shape[1] == second.shape[2] == second_bias.shape[1] == last.shape[2] == EBMS_UNITS
            and second_bias.shape[0] == last.shape[0] == members and direct.shape[0] == first.shape[0]
            and last.shape[1] == direct.shape[1] == 2, "shapes disagree")
    cdef ebms_network net = ebms_network(&first[0, 0], &first_bias[0], &second[0, 0, 0],
                                         &second_bias[0, 0], &last[0, 0, 0], &direct[0, 0], members)
    result = np.empty((2, *parts[0][2].shape[1:]))
    cdef double[:, :, ::1] out = result
    cdef const double[:, :, ::1] table
    cdef ebms_features[MOST_PARTS] whole, own
    places = np.full((count, out.shape[1]), -1, np.intp)  # of each data set in each part
    for i, (span, items, given) in enumerate(parts):
        table = given
        require(span.start + table.shape[0] <= first.shape[0], "too many features")
        places[i, items] = np.arange(table.shape[1])
        if table.shape[1]:
            whole[i] = ebms_features(&table[0, 0, 0], span.start, table.shape[0], table.shape[2],
                                     table.shape[1] * table.shape[2])
    cdef const Py_ssize_t[:, ::1] place = places
    cdef double[::1] work = np.empty(EBMS_SCORER_ROOM(members))
    cdef int used
    with nogil:
        for b in range(out.shape[1]):
            used = 0
            for i in range(count):
                if place[i, b] >= 0:
                    own[used] = whole[i]
                    own[used].table += place[i, b] * whole[i].counts
                    used += 1
            simd.score(&net, own, used, out.shape[2], &work[0], &out[0, b, 0], out.shape[1] * out.shape[2])
    return result
