import threading

import threadpoolctl

import ebms


def blas_threads():
    return [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if "blas" in str(pool)]


def test_scans_that_overlap_give_blas_its_threads_back(three):
    """The first scan starts first and ends first, so their limits are not nested."""
    first_runs, second_runs, first_ended = (threading.Event() for _ in range(3))

    def stalling(started, until):
        yield three
        started.set()
        assert until.wait(60)
        yield three

    def second():
        first_runs.wait(60)
        ebms.scan(stalling(second_runs, first_ended), workers=1)

    with threadpoolctl.threadpool_limits(2, "blas"):
        before, thread = blas_threads(), threading.Thread(target=second)
        thread.start()
        ebms.scan(stalling(first_runs, second_runs), workers=1)
        first_ended.set()
        thread.join()
        assert blas_threads() == before
