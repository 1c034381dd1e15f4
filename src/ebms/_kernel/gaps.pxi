# Many small symmetric systems, side by side so that the inner loops vectorise. Each matrix is an
# upper triangle packed by rows, and runs down a column of `systems`.

cdef enum:
    SYSTEMS_AT_ONCE = 64  # they stay in cache through the elimination


cdef inline void subtract_product(double *out, const double *x, const double *y,
                                  ptrdiff_t count) noexcept nogil:
    cdef ptrdiff_t i
    for i in range(count):
        out[i] -= x[i] * y[i]


cdef void eliminate(double *line, double *x, const double *ridge, ptrdiff_t k, ptrdiff_t count,
                    ptrdiff_t stride, bint draw) noexcept nogil:
    """With A = U' D^-1 U, x becomes A^-1 x; or with `draw`, U^-1 D^(1/2) x.

    Entry (a, c) is at line + c * stride. Only rounding could take a pivot below its ridge.
    """
    cdef ptrdiff_t a, b, c, i
    cdef double[SYSTEMS_AT_ONCE] factor
    cdef double *later
    cdef double *pivot
    for a in range(k):
        later, pivot = line, line + a * stride
        for i in range(count):
            pivot[i] = 1 / (max(pivot[i], 0) + ridge[a])
        for b in range(a + 1, k):
            later += (k - b) * stride
            for i in range(count):
                factor[i] = line[b * stride + i] * pivot[i]
            if not draw:
                subtract_product(x + b * stride, factor, x + a * stride, count)
            for c in range(b, k):
                subtract_product(later + c * stride, factor, line + c * stride, count)
        line += (k - a - 1) * stride
    for a in range(k - 1, -1, -1):
        line -= (k - a - 1) * stride
        later, pivot = x + a * stride, line + a * stride
        for i in range(count if draw else 0):
            later[i] /= sqrt(pivot[i])
        for c in range(a + 1, k):
            subtract_product(later, line + c * stride, x + c * stride, count)
        for i in range(count):
            later[i] *= pivot[i]


def solve_packed(double[:, :, ::1] systems, const double[:, ::1] ridge, double[:, :, ::1] sides,
                 bint draw):
    cdef ptrdiff_t b, start, k = ridge.shape[1], total = sides.shape[2]
    require(sides.shape[1] == k > 0 and systems.shape[1] == k * (k + 1) // 2
            and systems.shape[2] == total
            and systems.shape[0] == ridge.shape[0] == sides.shape[0], "shapes disagree")
    with nogil:
        for b in range(sides.shape[0]):
            start = 0
            while start < total:
                eliminate(&systems[b, 0, start], &sides[b, 0, start], &ridge[b, 0], k,
                          min(SYSTEMS_AT_ONCE, total - start), total, draw)
                start += SYSTEMS_AT_ONCE


def masked_difference(const double[:, :, ::1] cells, const unsigned char[:, :, ::1] gaps,
                      double[:, :, ::1] fitted):
    cdef ptrdiff_t b, i, j, count = cells.shape[0], n = cells.shape[1], p = cells.shape[2]
    require(gaps.shape[0] == fitted.shape[0] == count and gaps.shape[1] == fitted.shape[1] == n
            and gaps.shape[2] == fitted.shape[2] == p > 0, "shapes disagree")
    result = np.zeros((count, p))
    cdef double[:, ::1] sums = result
    cdef double *squares
    cdef double *out
    cdef const double *row
    cdef const unsigned char *absent
    cdef double left
    with nogil:
        for b in range(count):
            squares = &sums[b, 0]
            for i in range(n):
                out, row, absent = &fitted[b, i, 0], &cells[b, i, 0], &gaps[b, i, 0]
                for j in range(p):
                    out[j] = left = (row[j] - out[j]) * (1 - absent[j])
                    squares[j] += left * left
    return result


def packed_products(const double[:, :, :] lines):
    cdef ptrdiff_t a, b, c, i, place, m = lines.shape[1], k = lines.shape[2]
    result = np.empty((lines.shape[0], k * (k + 3) // 2, m))  # the lines go in the last k rows
    cdef double[:, :, ::1] out = result
    cdef ptrdiff_t size = k * (k + 1) // 2
    with nogil:
        for b in range(lines.shape[0]):
            for i in range(m):
                for a in range(k):
                    out[b, size + a, i] = lines[b, i, a]
            place = 0
            for a in range(k):
                for c in range(a, k):
                    for i in range(m):
                        out[b, place, i] = out[b, size + a, i] * out[b, size + c, i]
                    place += 1
    return result[:, :size]
