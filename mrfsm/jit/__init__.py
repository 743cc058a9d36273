"""Kernel compilation. No other package imports numba or llvmlite."""

from mrfsm.deferred_imports import defer_unused_imports

with defer_unused_imports():
    import llvmlite.binding  # noqa: F401
