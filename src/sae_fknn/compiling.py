"""The one way in which loops are compiled."""

from collections.abc import Callable

from numba import njit


def compiled[Function: Callable[..., object]](*fastmath: str) -> Callable[[Function], Function]:
    """Compile at the first call, to run outside the interpreter lock. `fastmath` names LLVM's liberties."""

    def decorate(function: Function) -> Function:
        try:
            return njit(nogil=True, cache=True, fastmath=set(fastmath))(function)
        except RuntimeError:  # numba found no folder that it may write its cache to
            return njit(nogil=True, fastmath=set(fastmath))(function)

    return decorate
