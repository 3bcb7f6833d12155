"""The types of a kernel's arguments.

A kernel takes tensors as bare pointers, with None as the null pointer. Wrapping each tensor as an array would cost
as much as a small kernel does. A recording gives their addresses as numbers.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, intrinsic, models, register_model, unbox
from torch import Tensor


class Block(NamedTuple):
    """Rows `start` to `stop`. A kernel that reduces writes this block's partial result at `number`."""

    number: int
    start: int
    stop: int


class Mask(NamedTuple):
    """A dropout mask: entry i is multiplied by `scale` if its hash under `key` reaches `threshold`, else by 0."""

    key: int | Tensor
    threshold: int
    scale: float


KEEP_ALL = Mask(0, 0, 1.0)


class _Address(types.CPointer):
    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"tensor({dtype})"


register_model(_Address)(models.PointerModel)


def _refuse_unless_empty(tensor: Any, c: Any) -> None:
    count = c.pyapi.call_method(tensor, "numel")
    with c.builder.if_then(c.builder.icmp_signed(">", c.pyapi.long_as_longlong(count), cgutils.intp_t(0))):
        c.pyapi.err_set_string("PyExc_TypeError", "gearflow's CPU kernels cannot read a tensor that has no memory")
    c.pyapi.decref(count)


@unbox(_Address)
def _unbox_tensor(kind: Any, tensor: Any, c: Any) -> NativeValue:
    pointer_type = c.context.get_value_type(kind)
    slot = cgutils.alloca_once_value(c.builder, pointer_type(None))
    is_number = c.builder.icmp_unsigned("==", c.pyapi.get_type(tensor), c.pyapi.get_c_object("PyLong_Type"))
    with c.builder.if_then(is_number):
        c.builder.store(c.builder.bitcast(c.pyapi.long_as_voidptr(tensor), pointer_type), slot)
    is_given = c.builder.icmp_unsigned("!=", tensor, c.pyapi.borrow_none())
    with c.builder.if_then(c.builder.and_(is_given, c.builder.not_(is_number))):
        address = c.pyapi.call_method(tensor, "data_ptr")
        with c.builder.if_then(cgutils.is_not_null(c.builder, address)):
            c.builder.store(c.builder.bitcast(c.pyapi.long_as_voidptr(address), pointer_type), slot)
            c.pyapi.decref(address)
            with cgutils.if_unlikely(c.builder, cgutils.is_null(c.builder, c.builder.load(slot))):
                _refuse_unless_empty(tensor, c)
    return NativeValue(c.builder.load(slot), is_error=c.pyapi.c_api_error())


if TYPE_CHECKING:
    Floats = Any
    Ints = Any
else:
    Floats = _Address(types.float32)
    Ints = _Address(types.int32)

NUMBA_TYPES = {
    int: types.int64,
    float: types.float32,
    bool: types.boolean,
    Block: types.NamedUniTuple(types.int64, 3, Block),
    Mask: types.NamedTuple((types.int64, types.int64, types.float32), Mask),
    Floats: Floats,
    Ints: Ints,
}


@intrinsic
def given(_: Any, pointer: Any) -> Any:
    """Whether the caller passed a tensor and not None."""
    return types.boolean(pointer), lambda context, builder, signature, args: cgutils.is_not_null(builder, args[0])


@intrinsic
def at(_: Any, pointer: Any, offset: Any) -> Any:
    """The pointer `offset` entries further on."""
    return pointer(pointer, types.int64), lambda context, builder, signature, args: builder.gep(args[0], [args[1]])
