from threadpoolctl import threadpool_limits

from narrative.runtime import blas
from narrative.runtime.blas import one_blas_thread


def threads():
    return {library["num_threads"] for library in blas._libraries().info()}


def test_the_limit_holds_until_the_last_holder_leaves_in_any_order():
    threads()
    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before
