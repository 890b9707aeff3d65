"""Compiling kernels with numba: lazily, once, and for the one signature that their annotations give.

A kernel takes one-dimensional contiguous arrays, integers and floats. It never allocates, holds no GIL
and checks no bounds.
"""

import inspect
import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from selfrep_sa.base.fingerprints import checksum_of_value
from selfrep_sa.base.progress import notes

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SCALARS = {int: types.int64, bool: types.boolean, float: types.float64}
_compiling = threading.Lock()


def kernel(function: F) -> F:
    """Compile `function` at its first call from Python."""
    compiled = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            with _compiling:
                compiled = compiled or _compile(function)
        return compiled(*arguments)

    return cast(F, call)


def helper(function: F) -> F:
    """Compile `function` into the kernels that call it. Keep it in their file, which the cache watches."""
    return cast(F, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def _compile(function: Callable[..., Any]) -> Any:
    """Load the kernel from numba's cache, or compile it. No state of the cache can stop a run."""
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    signature = tuple(_numba_type(parameter.annotation) for parameter in parameters)
    # numba names its cache files after the function. Machines of two types that shared those files could
    # overwrite each other's code.
    function.__qualname__ = f"{function.__name__}_{_processor_type()}"
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
        if not _load_cached(dispatcher, signature):
            _say_once("Compiling kernels for this machine. It takes some seconds, and later runs reuse them.")
            dispatcher.compile(signature)
    except (RuntimeError, OSError):
        _say_once("No cache folder is writable, so every run compiles; set NUMBA_CACHE_DIR to one that is.")
        dispatcher = numba.njit(signature, **_OPTIONS)(function)
    dispatcher.disable_compile()
    return dispatcher


def _load_cached(dispatcher: Any, signature: tuple[Any, ...]) -> bool:
    """Load compiled code without importing numba's compiler and SciPy, which is a third of a short run.

    Only a private method does that. If a later numba lacks it, the caller takes the public route.
    """
    try:
        if compiled := dispatcher._cache._load_overload(signature, dispatcher.targetctx):
            dispatcher.add_overload(compiled)
    except (AttributeError, TypeError):
        return False
    except Exception:  # An empty or torn cache file fails to unpickle in any number of ways.
        dispatcher.recompile()  # This empties the function's cache.
    return bool(dispatcher.signatures)


@cache
def _processor_type() -> str:
    return checksum_of_value([binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()])[:8]


def _numba_type(annotation: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    written = get_origin(annotation) is Annotated
    array = get_args(annotation)[0] if written else annotation
    element = get_args(array)[-1]
    (element,) = get_args(element) or (element,)
    return types.Array(numba.from_dtype(element), 1, "C", readonly=not written)


@cache
def _say_once(message: str) -> None:
    notes.warning(message)


def _element_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The first argument is an array, or the address of a uint32 array."""
    if isinstance(signature.args[0], types.Integer):
        data = builder.inttoptr(arguments[0], cgutils.int32_t.as_pointer())
    else:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [context.cast(builder, arguments[1], signature.args[1], types.int64)])


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_element_pointer(context, builder, signature, arguments), cgutils.voidptr_t)
        word = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(instruction, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.void(array, index), generate


def _load_eight(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _element_pointer(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.int64(array, index), generate


def _load_u32(typing_context: Any, address: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = builder.load(_element_pointer(context, builder, signature, arguments))
        return builder.zext(element, ir.IntType(64))

    return types.int64(types.int64, types.int64), generate


def _popcount(typing_context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(
        arguments[0]
    )


as_int = cast(Callable[[Any], int], np.int64)
"""Widen an element to a signed integer. numba makes a float of a sum of signed and unsigned."""
prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)
"""Start to load `array[index]` into the cache. Any index is safe."""
load_eight: Callable[[Any, Any], int] = intrinsic(_load_eight)
"""The eight bytes from `array[index]` on, as one little-endian integer."""
load_u32: Callable[[Any, Any], int] = intrinsic(_load_u32)
"""Element `index` of the uint32 array at `address`: how one kernel reads any number of shards."""
popcount: Callable[[Any], int] = intrinsic(_popcount)
