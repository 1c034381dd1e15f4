from libc.stddef cimport ptrdiff_t


cdef extern from "kernel.h" nogil:
    ctypedef struct ebms_norms:
        const double *log_radius
        const double *weight
        ptrdiff_t count
        double zeros
        double features

    ctypedef struct ebms_simd:
        const char *name
        void (*log_k)(const double *, const double *, ptrdiff_t, double *) noexcept nogil
        void (*evidence)(const ebms_norms *, const double *, const double *, ptrdiff_t,
                         double *) noexcept nogil
        ptrdiff_t (*compress)(double *, ptrdiff_t, double, double *, double *,
                              double *) noexcept nogil
        void (*moments)(const double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, double *, double *,
                        double *, double *) noexcept nogil
        void (*standardise)(const double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, const double *,
                            const double *, ptrdiff_t, double *, double *) noexcept nogil
        void (*tridiagonalise)(double *, ptrdiff_t, double *, double *) noexcept nogil
        void (*leading_vectors)(const double *, const double *, const double *, ptrdiff_t,
                                ptrdiff_t, double *, double *) noexcept nogil

    ctypedef struct ebms_spectrum:
        const double *values
        ptrdiff_t size
        double rows
        double features

    ctypedef struct ebms_scores:
        double *log_weight
        double *edge
        double *sphericity
        double *gap

    ctypedef struct ebms_grid:
        double *phi
        double *width
        double *criterion
        double *peak
        ptrdiff_t count

    ctypedef struct ebms_spacing:
        double step
        double least
        double widest

    ctypedef struct ebms_rule:
        int paper
        int own_grid
        ebms_spacing spacing
        ptrdiff_t first
        ptrdiff_t last

    ctypedef struct ebms_choice:
        double *variance
        double *log_support
        double *best_phi
        int status

    enum:
        EBMS_ONE_PHASE
        EBMS_PHI_EDGE
        EBMS_STRIP

    const ebms_simd *ebms_variant(int)
    void ebms_window(ebms_spectrum, const ebms_scores *)
    ptrdiff_t ebms_grid_capacity(ptrdiff_t, ebms_spacing)
    int ebms_choose(const ebms_simd *, ebms_spectrum, const ebms_norms *, const double *,
                    const ebms_rule *, ebms_grid *, ebms_choice *)
