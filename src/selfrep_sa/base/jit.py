"""Compiling kernels with numba: lazily, once, and for the one signature that their annotations give.

A kernel takes one-dimensional contiguous arrays, integers and floats. It never allocates, holds no GIL
and checks no bounds.
"""

import inspect
import threading
from collections.abc import Callable, Iterable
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

KERNELS: list[tuple[str, Callable[[], Any]]] = []
"""The module of each kernel that has been imported, and a function that loads or compiles the kernel."""
BEFORE_COMPILING: list[Callable[[], None]] = []
"""These are called whenever the cache lacks a kernel."""


def kernel(function: F) -> F:
    """Compile `function` at its first call from Python."""
    compiled = None

    def load() -> Any:
        nonlocal compiled
        with _compiling:
            compiled = compiled or _compile(function)
        return compiled

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return (compiled or load())(*arguments)

    KERNELS.append((function.__module__, load))
    return cast(F, call)


def helper(function: F) -> F:
    """Compile `function` into the kernels that call it.

    The cache watches only a kernel's own file. After changing a helper that another file imports, touch that.
    """
    return cast(F, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


class ArrayTable:
    """Any number of arrays as one argument, which is how one kernel reads all the shards of an index.

    `entries` holds their addresses, so it is valid only while this object lives, and only in this process.
    """

    def __init__(self, arrays: Iterable[np.ndarray]):
        self._arrays = [np.ascontiguousarray(array) for array in arrays]
        self.entries = np.array([(a.ctypes.data, len(a)) for a in self._arrays], np.int64).ravel()

    def __reduce__(self) -> tuple[Any, ...]:
        return ArrayTable, (self._arrays,)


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
            for callback in BEFORE_COMPILING:
                callback()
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


def _equal_eights(typing_context: Any, first: Any, i: Any, second: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = []
        for at in (0, 2):
            address = _element_pointer(
                context, builder, signature.replace(args=signature.args[at:]), arguments[at:]
            )
            vectors.append(
                builder.load(
                    builder.bitcast(address, ir.VectorType(address.type.pointee, 8).as_pointer()), align=1
                )
            )
        differing = builder.bitcast(builder.icmp_unsigned("!=", *vectors), ir.IntType(8))
        return builder.icmp_unsigned("==", differing, differing.type(0))

    return types.boolean(first, i, second, j), generate


def _array_reader(element: Any) -> Any:
    """An intrinsic that makes a read-only array from an address and a length in an `ArrayTable`."""
    array_type = types.Array(element, 1, "C", readonly=True)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        entry = builder.gep(table, [builder.add(arguments[1], arguments[1])])
        array = context.make_array(array_type)(context, builder)
        size = context.get_constant(types.intp, element.bitwidth // 8)
        data = builder.inttoptr(builder.load(entry), array.data.type)
        length = builder.load(cgutils.gep(builder, entry, 1))
        context.populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return intrinsic(lambda typing_context, table, number: (array_type(table, types.int64), generate))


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
equal_eights: Callable[[Any, Any, Any, Any], bool] = intrinsic(_equal_eights)
"""Whether `first[i:i + 8]` equals `second[j:j + 8]`, by one vector comparison."""
u8_in: Callable[[Any, int], Any] = _array_reader(types.uint8)
"""The array with this number in an `ArrayTable`'s `entries`, which must be of this element type."""
u32_in: Callable[[Any, int], Any] = _array_reader(types.uint32)
i64_in: Callable[[Any, int], Any] = _array_reader(types.int64)
popcount: Callable[[Any], int] = intrinsic(_popcount)
