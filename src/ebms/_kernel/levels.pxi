# Columns with few distinct values.

MOST_LEVELS = EBMS_LEVELS
HERMITE_TERMS = EBMS_TERMS


def tally(const double[:, :, :] x, const double[:, :, ::1] weights):
    cdef ptrdiff_t b, rows = x.shape[1], columns = x.shape[2], stride = row_stride(x)
    require(weights is None or (weights.shape[0] == x.shape[0] and weights.shape[1] == rows
                                and weights.shape[2] == columns), "shapes disagree")
    result = np.empty((2, x.shape[0], columns, EBMS_LEVELS + 1))
    cdef double[:, :, :, ::1] out = result
    cdef double[::1] work = np.empty(16 * (rows + 1))
    with nogil:
        for b in range(x.shape[0]):
            simd.tally(&x[b, 0, 0], NULL if weights is None else &weights[b, 0, 0], rows, columns,
                       stride, &work[0], &out[0, b, 0, 0], &out[1, b, 0, 0])
    return result


def linearise(double[:, :, ::1] correlations, const double[:, :, ::1] hermite, double rows):
    cdef ptrdiff_t b, p = correlations.shape[1]
    require(correlations.shape[2] == hermite.shape[2] == p and hermite.shape[1] == EBMS_TERMS
            and hermite.shape[0] == correlations.shape[0], "shapes disagree")
    with nogil:
        for b in range(correlations.shape[0]):
            simd.linearise(&correlations[b, 0, 0], &hermite[b, 0, 0], p, rows)
