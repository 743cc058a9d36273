"""Defers what numpy, mrjob and llvmlite import at start-up, although a local run never uses it.

The import mode and `sys.modules` are global, so only the command enables this, not the Python API.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

is_enabled = False

# mrjob evaluates these names at once, which would end a lazy import. Their module loads `ssl` and `email`.
_URL_MODULE, _URL_FUNCTIONS = "urllib.request", ("pathname2url", "urlopen")


def _defer_url_function(name: str) -> Callable[..., Any]:
    return lambda *arguments, **options: getattr(import_module(_URL_MODULE), name)(*arguments, **options)


@contextmanager
def defer_unused_imports() -> Iterator[None]:
    """Make the import statements lazy in each library that is imported in this context."""
    if not is_enabled:
        yield
        return
    placeholder = ModuleType(_URL_MODULE)
    vars(placeholder).update({name: _defer_url_function(name) for name in _URL_FUNCTIONS})
    sys.modules.setdefault(_URL_MODULE, placeholder)
    sys.set_lazy_imports_filter(lambda importer, *_: not (importer or "").startswith("mrfsm"))
    sys.set_lazy_imports("all")
    try:
        yield
    finally:
        sys.set_lazy_imports("normal")
        sys.set_lazy_imports_filter(None)
        if sys.modules[_URL_MODULE] is placeholder:
            del sys.modules[_URL_MODULE]


def import_common_libraries() -> None:
    """Import the libraries that many modules import eagerly, before the first of them does."""
    with defer_unused_imports():
        for name in ("numpy", "tempfile", "fractions"):
            import_module(name)
