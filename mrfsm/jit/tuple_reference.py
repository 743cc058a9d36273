"""Passes a large named tuple between the functions of a kernel by reference.

numba passes each field of each array as an argument of its own, and copies all of them at each attribute access. With
a workspace of dozens of arrays, that is half of the compile time. After inlining, LLVM keeps the members in registers.
"""

from typing import Any

from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

# A reference supports only attribute access. Smaller tuples can also be unpacked.
MIN_REFERENCE_LENGTH = 6


class TupleReference(types.Type):  # type: ignore[misc]
    """Its value points to a table with the address of each member."""

    def __init__(self, tuple_type: Any) -> None:
        self.members = dict(zip(tuple_type.fields, tuple_type.types, strict=True))
        super().__init__(f"&{tuple_type}{tuple_type.fields}")


extending.register_model(TupleReference)(extending.models.OpaqueModel)


@extending.infer_getattr
class _MemberTypes(AttributeTemplate):  # type: ignore[misc]
    key = TupleReference

    def generic_resolve(self, reference_type: TupleReference, name: str) -> Any:
        return reference_type.members.get(name)


@extending.lower_getattr_generic(TupleReference)  # type: ignore[untyped-decorator]
def _load_member(context: Any, builder: Any, reference_type: TupleReference, reference: Any, name: str) -> Any:
    member_type = context.get_value_type(reference_type.members[name])
    table = builder.bitcast(reference, member_type.as_pointer().as_pointer())
    return builder.load(builder.load(cgutils.gep(builder, table, list(reference_type.members).index(name))))


def create_reference(builder: Any, members: list[Any]) -> Any:
    table = cgutils.alloca_once(builder, cgutils.voidptr_t, len(members))
    for index, member in enumerate(members):
        address = builder.bitcast(cgutils.alloca_once_value(builder, member), cgutils.voidptr_t)
        builder.store(address, cgutils.gep(builder, table, index))
    return builder.bitcast(table, cgutils.voidptr_t)
