"""The fields of one solve of a hierarchy. Each is one array for all boxes, or a list of one for each."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._arrays import (
    Outputs,
    is_readable,
    lent,
    lent_alike,
    lent_to_write,
    real_array,
    require_mutable,
)
from ._libraries import gpu_of, library_of
from ._mesh import Mesh, has_boxes
from ._plain import is_sequence, require_plain
from ._results import FaceGradients
from ._types import Array, Shape, Values


def first_array(field: Array) -> Array:
    """It stands for the library and the place of all. None if there is none."""
    if not is_sequence(field):
        return field
    return next((array for array in field if array is not None), None)


def _are_alike(name: str, arrays: Sequence[Array]) -> bool:
    """Whether they are all plain arrays of one type, so that they need no checks one by one."""
    kinds = set(map(type, arrays))
    if len(kinds) != 1 or (kinds != {np.ndarray} and library_of(arrays[0]) is np):
        return False
    require_plain(f"{name}[0]", arrays[0])
    return True


def _each(
    lend: Callable[[str, Array], object], name: str, arrays: Sequence[Array]
) -> list[object]:
    return [
        None if array is None else lend(f"{name}[{box}]", array)
        for box, array in enumerate(arrays)
    ]


def _along_each_axis(given: Any) -> Sequence[Array]:
    if given is None:
        return (None,) * 3
    if isinstance(given, FaceGradients):
        return given.along
    triples = [(None,) * 3 if box is None else box for box in given]
    if any(len(box) != 3 for box in triples):
        raise ValueError("face_gradient of out must have three arrays for each box")
    return [[box[axis] for box in triples] for axis in range(3)]


class BoxArrays:
    """Lends them in the forms of bindings/box_arrays.hpp.

    New outputs are one array if the mesh is of patches or the density is one array.
    """

    def __init__(
        self, mesh: Mesh, precision: str, density: Array, outputs: Outputs
    ) -> None:
        self._mesh, self._precision, self._outputs = mesh, precision, outputs
        self.inputs: dict[str, object] = {}
        self._common_shape: Shape | None = None
        if not has_boxes(mesh.levels):
            self._common_shape = (mesh.patch_size,) * 3
        elif len(shape := getattr(density, "shape", ())) == 4:
            self._common_shape = tuple(shape[1:])

    def need_views(self) -> bool:
        """Otherwise each field is one array of patches."""
        fields = (*self.inputs.values(), *self._outputs.lent.values())
        has_lists = any(isinstance(field, list) for field in fields)
        return has_lists or has_boxes(self._mesh.levels)

    def read(self, name: str, field: Array) -> None:
        def lend(name: str, array: Array) -> object:
            return lent(name, real_array(name, array, self._precision))

        if not is_sequence(field):
            self.inputs[name] = lend(name, field)
        elif _are_alike(name, field) and is_readable(field, self._precision):
            self.inputs[name] = lent_alike(name, field)
        else:
            self.inputs[name] = _each(lend, name, field)

    def read_flat(self, name: str, values: Values, beside: Array) -> None:
        flat, gpu = np.asarray(values, self._precision), gpu_of(name, beside)
        self.inputs[name] = (flat if gpu is None else _native.device_copy(flat, gpu),)

    def write(
        self, name: str, given: Array, shape_for: Callable[[Shape], Shape]
    ) -> None:
        """`shape_for` makes the shape of a box's array from that of its cells."""
        if given is None and self._common_shape is not None:
            shape = len(self._mesh), *shape_for(self._common_shape)
            self._outputs.add(name, shape, self._precision)
        elif given is None:
            runs = [(count, shape_for(shape)) for count, shape in self._mesh.runs]
            self._outputs.add_list(name, runs, self._precision)
        elif not is_sequence(given):
            self._outputs.add_given(name, given, lent_to_write(name, given))
        elif _are_alike(name, given):
            require_mutable(name, given[0])
            self._outputs.add_given(name, given, lent_alike(name, given))
        else:
            self._outputs.add_given(name, given, _each(lent_to_write, name, given))

    def write_potential(self, given: Array, ghost: int) -> None:
        self.write(
            "potential", given, lambda shape: tuple(n + 2 * ghost for n in shape)
        )

    def write_face_gradients(self, given: Any) -> None:
        for axis, field in enumerate(_along_each_axis(given)):

            def staggered(shape: Shape, longer: int = 2 - axis) -> Shape:
                return tuple(n + (at == longer) for at, n in enumerate(shape))

            self.write(f"face_gradient.along[{axis}]", field, staggered)

    def written(self) -> dict[str, Any]:
        """Once the solve has finished."""
        fields = self._outputs.written()
        names = [f"face_gradient.along[{axis}]" for axis in range(3)]
        if names[0] in fields:
            fields["face_gradient"] = FaceGradients(tuple(map(fields.pop, names)))
        return fields
