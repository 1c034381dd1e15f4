# Reductions of the leading singular vectors.


def digest(const double[:, :, ::1] vectors):
    cdef ptrdiff_t b, count = vectors.shape[1], length = vectors.shape[2]
    require(count > 0 and length > 0, "no vectors")
    sums, leverages = np.empty((vectors.shape[0], count, EBMS_SUMS)), np.empty((vectors.shape[0], length))
    cdef double[:, :, ::1] out = sums
    cdef double[:, ::1] leverage = leverages
    with nogil:
        for b in range(vectors.shape[0]):
            simd.digest(&vectors[b, 0, 0], count, length, &leverage[b, 0], &out[b, 0, 0])
    return sums, leverages
