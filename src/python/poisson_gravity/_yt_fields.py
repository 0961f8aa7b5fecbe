"""The derived fields of a component. They find cells and particles by position, so they serve any data object."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ._components import (
    ACCELERATION,
    POTENTIAL,
    SPEED,
    TIDE,
    Component,
    components,
)
from ._dataset_particles import all_particles, positions_in
from ._datasets import DataObject, sph_types
from ._solution import COLUMNS, TIDES
from ._types import Array, Values
from ._units import Dataset, stored_values
from ._wrapping import shortest


def require_free(ds: Dataset, name: str) -> None:
    """A component's fields must not hide the dataset's own."""
    if not isinstance(name, str) or not name.isidentifier():
        raise ValueError(f"name is {name!r}; allowed: a word, as for a variable")
    if name == "index":
        raise ValueError(
            "name is 'index', which yt keeps for the mesh; allowed: another"
        )
    if stored := {(name, column) for column in COLUMNS + TIDES} & set(ds.field_list):
        raise ValueError(
            f"name is {name!r}, but the file has {min(stored)}; allowed: another"
        )


def _is_probe(data: DataObject) -> bool:
    """yt tries a new field on made-up cells, to learn what it reads."""
    from yt.fields.field_detector import FieldDetector

    return isinstance(data, FieldDetector)


def _has_ghost_octs(data: DataObject) -> bool:
    from yt.data_objects.index_subobjects.octree_subset import OctreeSubset

    return isinstance(data, OctreeSubset) and data._num_ghost_zones > 0


def _geometry(data: DataObject, name: str) -> Values:
    """A coordinate or a width. yt 4.4 ends the process if asked for those of RAMSES's ghost zones."""
    if not _has_ghost_octs(data):
        return stored_values(data, ("index", name), "code_length")
    axis, own = name[-1], data._base_grid
    steps = np.indices((data.nz,) * 3)[..., None] - data._num_ghost_zones
    along = ("zyx" if data._block_order == "F" else "xyz").index(axis)
    rise = _geometry(own, f"d{axis}")[0, 0, 0] * (name == axis)
    return np.asarray(_geometry(own, name)[0, 0, 0] + steps[along] * rise)


def _centres(data: DataObject) -> Values:
    return np.stack([_geometry(data, axis) for axis in "xyz"], axis=-1)


def _in_cells(component: Component, name: str, data: DataObject) -> Values:
    centres, widths = _centres(data), _geometry(data, "dx")
    points, solution = centres.reshape(-1, 3), component.solution
    if _has_ghost_octs(data):  # a covered cell's mean would spoil a difference
        return solution.at_points(name, points).reshape(widths.shape)
    return solution.in_cells(name, points, widths.ravel()).reshape(widths.shape)


def _at_particles(
    component: Component, kind: str, name: str, data: DataObject
) -> Values:
    points = positions_in(data, kind)
    if _is_probe(data):
        return np.ones(len(points))
    values = component.at_some_of(
        kind, points, lambda: positions_in(all_particles(data.ds), kind)
    )
    return values[:, COLUMNS.index(name)]


def _from_centre(data: DataObject, component: Component) -> Values:
    centre = data.get_field_parameter("center").to_value("code_length")
    return shortest(_centres(data) - centre, component.solution.source.period)


def _unit_vectors(vectors: Values) -> Values:
    """0 stays 0."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def _along(data: DataObject, kind: str, vectors: Values) -> Array:
    return sum(
        data[kind, name] * vectors[..., at] for at, name in enumerate(COLUMNS[1:])
    )


def _radial_acceleration(kind: str, component: Component, data: DataObject) -> Array:
    return _along(data, kind, _unit_vectors(_from_centre(data, component)))


def _radial_tide(kind: str, component: Component, data: DataObject) -> Array:
    outwards = _unit_vectors(_from_centre(data, component))
    return sum(
        data[kind, name] * outwards[..., i] * outwards[..., j] * (1 if i == j else 2)
        for name, i, j in zip(TIDES, *np.triu_indices(3))
    )


def _circular_velocity(kind: str, component: Component, data: DataObject) -> Array:
    """Of an orbit round the normal through the centre, and 0 where the pull is outwards."""
    offsets = _from_centre(data, component)
    normal = _unit_vectors(np.asarray(data.get_field_parameter("normal"), float))
    offsets -= (offsets @ normal)[..., None] * normal
    squared = -_along(data, kind, offsets) * data.ds.quan(component.units.length, "cm")
    return np.sqrt(np.maximum(squared, 0 * squared))


def _magnitude(kind: str, prefix: str, data: DataObject) -> Array:
    return np.sqrt(sum(data[kind, prefix + name] ** 2 for name in COLUMNS[1:]))


def _width(name: str, data: DataObject) -> Array:
    return data.ds.arr(_geometry(data, name).copy(), "code_length")


def _forget_derived_values(ds: Dataset) -> None:
    """Data objects, `ds.r` among them, keep what they have derived from an earlier solution."""
    derived = ds.field_info.keys() - set(ds.field_list)
    for data in [*ds.objects, *getattr(ds.index, "grids", ())]:
        with suppress(ReferenceError):  # the dataset holds them weakly
            for name in derived & data.field_data.keys():
                del data.field_data[name]


class _Field(NamedTuple):
    unit: Any
    find: Callable[[DataObject], Array]
    parameters: tuple[str, ...] = ()
    alias: Any = (
        None  # the field that it equals, so that their bare name stays clear to yt
    )


def _solved(
    component: Component, column: str, find: Callable[[str, DataObject], Values]
) -> _Field:
    quantity = (
        POTENTIAL
        if column == "potential"
        else TIDE
        if column in TIDES
        else ACCELERATION
    )
    unit, factor = component.shown[quantity]
    return _Field(unit, lambda data: data.ds.arr(factor * find(column, data), unit))


def _cell_fields(ds: Dataset, name: str, component: Component) -> dict[str, _Field]:
    pull, tide, speed = (
        component.shown[each][0] for each in (ACCELERATION, TIDE, SPEED)
    )
    find = partial(_in_cells, component)
    fields = {column: _solved(component, column, find) for column in COLUMNS + TIDES}
    fields["acceleration_magnitude"] = _Field(pull, partial(_magnitude, name, ""))
    for column, unit, function, *parameters in (
        ("acceleration_radial", pull, _radial_acceleration),
        ("tidal_radial", tide, _radial_tide),
        ("circular_velocity", speed, _circular_velocity, "normal"),
    ):
        fields[column] = _Field(
            unit, partial(function, name, component), ("center", *parameters)
        )
    # yt's gradients look for the cells' widths among the fields of the same type.
    for width in ("dx", "dy", "dz") if name != "gas" else ():
        fields[width] = _Field(
            ds.unit_system["length"],
            partial(_width, width),
            alias=ds.field_info["index", width],
        )
    return fields


def _particle_fields(kind: str, name: str, component: Component) -> dict[str, _Field]:
    find = partial(_at_particles, component, kind)
    fields = {
        f"{name}_{column}": _solved(component, column, find) for column in COLUMNS
    }
    magnitude = _Field(
        component.shown[ACCELERATION][0], partial(_magnitude, kind, f"{name}_")
    )
    return fields | {f"{name}_acceleration_magnitude": magnitude}


def _add(ds: Dataset, name: tuple[str, str], sampling_type: str, new: _Field) -> None:
    from yt.fields.derived_field import ValidateParameter

    def function(field: Any, data: DataObject) -> Array:
        # Those of cells read nothing from the file.
        if sampling_type == "cell" and _is_probe(data):
            return data.ds.arr(data["index", "ones"].d, new.unit)
        return new.find(data)

    ds.add_field(
        name,
        function,
        sampling_type,
        units=new.unit,
        take_log=name[1].endswith("magnitude"),
        validators=[ValidateParameter(each) for each in new.parameters],
        force_override=True,
        alias=new.alias,
    )


def register(ds: Dataset, name: str, component: Component) -> None:
    if name in components.get(ds, {}):
        _forget_derived_values(ds)
    if name not in ds.fluid_types:
        ds.fluid_types += (name,)
    for column, field in _cell_fields(ds, name, component).items():
        _add(ds, (name, column), "cell", field)
    for kind in ds.particle_types:
        if (kind, "particle_position_x") in ds.field_info:
            for column, field in _particle_fields(kind, name, component).items():
                _add(ds, (kind, column), "particle", field)
                if kind in sph_types(ds)[:1]:
                    _add(
                        ds,
                        ("gas", column),
                        "local",
                        field._replace(alias=ds.field_info[kind, column]),
                    )
