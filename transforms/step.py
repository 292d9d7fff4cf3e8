"""The form that every replaceable step has, ours and the user's."""

from typing import Generic, TypeVar

from msgspec import Struct

Function = TypeVar("Function")


class Step(Struct, Generic[Function], frozen=True):
    name: str
    # JSON values that change whenever the same input would give another result. Documents are then redone.
    fingerprint: object
    function: Function
