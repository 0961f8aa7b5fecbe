"""Writes the least that yt loads as an output of each code: one grid of 8³ cells.

The box reaches from 0 to 8 in the file's own units. A density has the axes x, y, z.
"""

import h5py
import numpy as np

SIDE = 8
BOX = "((0,0,0) (7,7,7) (0,0,0))"


def _write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def plotfile(folder, fields, particles=None, **texts):
    """A type of particles is its components' names, and rows of x, y, z and those components."""
    path = folder / "plt00000"
    box = ["0 0 0", "8 8 8", "", BOX, 0, "1 1 1", 0, 0]
    level = ["0 1 0", 0, "0 8", "0 8", "0 8", "Level_0/Cell"]
    _write(
        path / "Header", "HyperCLaw-V1.1", len(fields), *fields, 3, 0, 0, *box, *level
    )
    layout = [1, 1, len(fields), 0, "(1 0", BOX, ")", 1, "FabOnDisk: Cell_D_00000 0"]
    _write(path / "Level_0/Cell_H", *layout)
    head = f"FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1))){BOX} {len(fields)}\n"
    values = np.array([field.T for field in fields.values()], "<f8")
    (path / "Level_0/Cell_D_00000").write_bytes(head.encode() + values.tobytes())

    for kind, (names, rows) in (particles or {}).items():
        counts = [0, 1, len(rows), len(rows) + 1, 0, 1, f"0 {len(rows)} 0"]
        version = "Version_Two_Dot_Zero_double"
        _write(path / kind / "Header", version, 3, len(names), *names, *counts)
        (path / kind / "Level_0").mkdir()
        ids = np.ones((len(rows), 2), np.int32)
        data = ids.tobytes() + np.array(rows, float).tobytes()
        (path / kind / "Level_0/DATA_00000").write_bytes(data)
    for name, lines in texts.items():
        _write(path / name.replace("_yaml", ".yaml"), *lines)
    return path


def job_info(code, boundaries="", *, details=(), parameters=()):
    faces = [f"{side}{axis}" for axis in "xyz" for side in "-+"]
    listed = [f"   {face}: {kind}" for face, kind in zip(faces, boundaries.split())]
    title = f" {code} Job Information"
    return [title, *listed, *details, " Inputs File Parameters", *parameters]


def cholla(folder, density, **attributes):
    path = folder / "0.h5"
    units = {
        "length_unit": 3.08567758e21,
        "mass_unit": 1.98847e33,
        "time_unit": 3.15569e10,
    }
    with h5py.File(path, "w") as file:
        file["density"] = density
        file.attrs.update(
            bounds=np.zeros(3), domain=[8.0] * 3, dims=[SIDE] * 3, t=[0.0]
        )
        file.attrs.update(
            {name: [value] for name, value in (units | attributes).items()}
        )
    return path


def flash(folder, fields, **parameters):
    path = folder / "mock_hdf5_chk_0000"
    integers = dict.fromkeys(("nxb", "nyb", "nzb"), SIDE) | {"globalnumblocks": 1}
    box = {f"{axis}{end}": at for axis in "xyz" for end, at in (("min", 0), ("max", 8))}

    def of_type(kind):
        return {name: each for name, each in parameters.items() if type(each) is kind}

    tables = {
        "integer scalars": ("i4", integers),
        "real scalars": ("f8", box | {"time": 0} | of_type(float)),
        "logical runtime parameters": ("i4", of_type(bool)),
        "string runtime parameters": ("S80", {"geometry": "cartesian"} | of_type(str)),
    }
    with h5py.File(path, "w") as file:
        for name, (kind, table) in tables.items():
            if table:
                file[name] = np.array(
                    [*table.items()], [("name", "S80"), ("value", kind)]
                )
        file["file format version"] = [9]
        file["bounding box"] = [[[0.0, 8.0]] * 3]
        file["refine level"], file["node type"], file["gid"] = [1], [1], [[-1] * 15]
        file["unknown names"] = np.array([[name] for name in fields], "S4")
        for name, field in fields.items():
            file[name] = field.T[None]
    return path


def chombo(folder, density, pluto_boundaries=None, **level_attributes):
    path = folder / "data.0000.hdf5"
    corners = [(f"{end}_{axis}", "i4") for end in ("lo", "hi") for axis in "ijk"]
    box = np.array((0, 0, 0, 7, 7, 7), corners)
    with h5py.File(path, "w") as file:
        name = b"rho" if pluto_boundaries else b"density"
        file.attrs.update(num_levels=1, num_components=1, component_0=np.bytes_(name))
        file.create_group("Chombo_global").attrs["SpaceDim"] = 3
        level = file.create_group("level_0")
        level.attrs.update(dx=1.0, ref_ratio=2, prob_domain=box, **level_attributes)
        level["boxes"], level["data:datatype=0"] = box[None], density.T.ravel()
        level["data:offsets=0"] = [0, density.size]
    if pluto_boundaries:
        faces = [f"X{axis}-{end}" for axis in "123" for end in ("beg", "end")]
        grid = [f"X{axis}-grid 1 0.0 8 u 8.0" for axis in "123"]
        listed = [
            f"{face}  {kind}" for face, kind in zip(faces, pluto_boundaries.split())
        ]
        sections = ["[Grid]", "", *grid, "[Boundary]", "", *listed, "[Parameters]"]
        _write(folder / "pluto.ini", *sections)
    return path


def enzo_e(folder, density, libconfig=None):
    """Eight blocks, since yt takes a single one for a level below the root."""
    names = {corner: "B{}_{}_{}".format(*corner) for corner in np.ndindex(2, 2, 2)}
    with h5py.File(folder / "data.h5", "w") as file:
        file.attrs.update(lower=np.zeros(3), upper=[8.0] * 3)
        for corner, name in names.items():
            block = file.create_group(name)
            block.attrs.update(time=[0.0], cycle=[0], enzo_GridDimension=[4] * 3)
            block.attrs.update(enzo_GridStartIndex=[0] * 3, enzo_GridEndIndex=[3] * 3)
            cells = tuple(slice(4 * at, 4 * at + 4) for at in corner)
            block["field_density"] = density[cells].T
    _write(folder / "data.block_list", *(f"{name} data.h5" for name in names.values()))
    if libconfig:
        _write(folder / "data.libconfig", libconfig)
    return folder / "data.block_list"


def athena_pp(folder, density):
    path = folder / "mock.athdf"
    with h5py.File(path, "w") as file:
        file.attrs.update({f"RootGridX{axis}": [0.0, 8.0, 1.0] for axis in "123"})
        file.attrs.update(RootGridSize=[SIDE] * 3, MeshBlockSize=[SIDE] * 3, Time=0.0)
        file.attrs.update(NumMeshBlocks=1, MaxLevel=0, NumVariables=[1])
        file.attrs["Coordinates"] = np.bytes_("cartesian")
        file.attrs["DatasetNames"] = np.array(["prim"], "S")
        file.attrs["VariableNames"] = np.array(["rho"], "S")
        file["Levels"], file["LogicalLocations"] = [0], [[0, 0, 0]]
        file["prim"] = density.T[None, None]
        for axis in "123":
            file[f"x{axis}f"] = np.arange(SIDE + 1.0)[None]
    return path
