"""An optimising compiler for LLVM IR, without LLVM.

A module is text as `str`, or text or bitcode as `bytes`. Compiling releases the GIL.
"""

from __future__ import annotations

import ctypes
import warnings
from collections.abc import Iterable
from os import PathLike
from typing import Any, Callable, Literal, NamedTuple

from . import _extant

__all__ = ["Error", "Jit", "Symbol", "compile", "optimize"]
__version__ = _extant.VERSION

_NAME = "<module>"


class Error(Exception):
    """A module could not be read, compiled or linked. The message shows the line at fault, if there is one."""

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


class Symbol(NamedTuple):
    """A function or a variable that has been compiled."""

    name: str
    address: int
    size: int
    is_function: bool
    module: int


def _bytes(source: str | bytes) -> bytes:
    return source.encode() if isinstance(source, str) else source


def _settings(features: str | Iterable[str], **others: object) -> dict[str, object]:
    return {"features": [features] if isinstance(features, str) else list(features), **others}


def _warn(messages: list[str], depth: int) -> None:
    for message in messages:
        warnings.warn(message, RuntimeWarning, stacklevel=depth + 2)


def compile(
    source: str | bytes,
    *,
    name: str = _NAME,
    triple: str | None = None,
    cpu: str | None = None,
    features: str | Iterable[str] = (),
    opt_level: int = 2,
    optimize: bool = True,
    threads: int = 1,
    file_type: Literal["object", "assembly", "jit"] = "object",
    pic: bool = True,
) -> bytes:
    """Compiles a module to an ELF object, to assembly text, or to what `Jit.load` takes.

    The target is `triple`, or else the module's, or else this machine. `features` are such as "+lse". For IR that is
    optimised already, `optimize=False` saves time. Errors call the module by `name`.
    """
    settings = _settings(features, triple=triple, cpu=cpu, opt_level=opt_level, optimize=optimize, threads=threads)
    contents, messages = _extant.compile(name, _bytes(source), settings, file_type, pic)
    _warn(messages, 1)
    return contents


def optimize(
    source: str | bytes,
    *,
    name: str = _NAME,
    triple: str | None = None,
    cpu: str | None = None,
    features: str | Iterable[str] = (),
) -> str:
    """Runs only the optimiser, and gives the result as text."""
    settings = _settings(features, triple=triple, cpu=cpu, opt_level=2, optimize=True, threads=1)
    return _extant.optimize(name, _bytes(source), settings)


class Jit:
    """Compiles modules into this process, and lets later ones use what earlier ones define.

    Any number of threads may use it at once. A module that fails leaves it as it was. Its code is freed with it, so keep
    it for as long as an address is in use; what `function` gives does that by itself.
    """

    def __init__(
        self,
        *,
        cpu: str | None = None,
        features: str | Iterable[str] = (),
        opt_level: int = 2,
        optimize: bool = True,
        threads: int = 1,
        libraries: Iterable[str | PathLike[str]] = (),
        perf_map: bool = False,
    ) -> None:
        """The options are those of `compile`. Symbols are sought in this process, and then in `libraries`."""
        settings = _settings(features, triple=None, cpu=cpu, opt_level=opt_level, optimize=optimize, threads=threads)
        self._engine = _extant.Engine(settings, list(libraries), perf_map)
        self._defined: list[object] = []

    def __del__(self) -> None:
        # The modules' destructors may call what has been defined.
        self.__dict__.pop("_engine", None)

    def define(self, name: str, target: Any) -> None:
        """Gives later modules a symbol: an address, a ctypes function or callback, or a ctypes variable. It is kept alive."""
        if isinstance(target, int):
            address = target
        elif callable(target):
            if not hasattr(target, "argtypes"):
                raise TypeError("wrap a Python function in a ctypes.CFUNCTYPE, which gives it C's types")
            address = ctypes.cast(target, ctypes.c_void_p).value or 0
        else:
            address = ctypes.addressof(target)
        self._defined.append(target)
        self._engine.define(name, address)

    def _add(
        self, how: Literal["add", "add_lazy", "add_runtime", "redefine", "load"], name: str, source: str | bytes
    ) -> int:
        module, messages = self._engine.add(how, name, _bytes(source))
        _warn(messages, 2)
        return module

    def add(self, source: str | bytes, *, name: str = _NAME, lazy: bool = False) -> int:
        """Compiles a module, links it, runs its constructors, and gives its number.

        If it is `lazy`, each function is compiled on its first call, which aborts the process if that fails.
        """
        return self._add("add_lazy" if lazy else "add", name, source)

    def redefine(self, source: str | bytes, *, name: str = _NAME) -> int:
        """Adds a module whose functions replace those of the same names and types. Other modules then call the new ones."""
        return self._add("redefine", name, source)

    def add_runtime(self, source: str | bytes, *, name: str = _NAME) -> int:
        """Adds a library of helpers, which later modules inline from. Only what they need of the rest is compiled."""
        return self._add("add_runtime", name, source)

    def load(self, cached: bytes) -> int:
        """Adds what `compile` has made with `file_type="jit"`."""
        return self._add("load", _NAME, cached)

    def remove(self, module: int) -> None:
        """Takes out a module's names. Its memory is freed once no other module, and no `function`, needs it."""
        self._engine.remove(module)

    def address(self, name: str) -> int:
        """The address of a function or a variable. It is good until its module is removed, or this is collected."""
        return self._engine.handle(name).address

    def function(self, name: str, result: Any, *params: Any) -> Callable[..., Any]:
        """The function `name`, with these ctypes types, which are not checked. It keeps its code alive."""
        handle = self._engine.handle(name)
        function = ctypes.CFUNCTYPE(result, *params)(handle.address)
        function.__dict__["_owners"] = (self, handle)
        return function

    def symbols(self) -> list[Symbol]:
        """All that has been compiled."""
        return [Symbol(*each) for each in self._engine.symbols()]
