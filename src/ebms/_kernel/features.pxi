# The features of the default rule. Each function fills a block of shape (features, B, counts).

cdef enum:
    OF_GAPS = 21
    OF_CUTS = 25
    OF_A_SIDE = 35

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


def side_features(const double[:, ::1] values, const double[:, :, ::1] sums,
                  const double[:, :, ::1] points, double length, bint of_rows, double[:, :, ::1] out):
    cdef ptrdiff_t b, size = values.shape[0], vectors = points.shape[1]
    require(size == sums.shape[0] == points.shape[0] == out.shape[1] and out.shape[0] == OF_A_SIDE
            and 0 < vectors == sums.shape[1] <= min(<ptrdiff_t>EBMS_VECTORS, out.shape[2], values.shape[1])
            and sums.shape[2] == EBMS_SUMS and 0 < points.shape[2] <= EBMS_POINTS, "shapes disagree")
    with nogil:
        for b in range(size):
            simd.side_features(&sums[b, 0, 0], &points[b, 0, 0], vectors, points.shape[2], length,
                               of_rows, &values[b, 0], values.shape[1], &out[0, b, 0], size * out.shape[2])
