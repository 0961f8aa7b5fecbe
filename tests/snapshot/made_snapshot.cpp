#include "made_snapshot.hpp"

#include <cmath>
#include <numbers>

#include "files/hdf5.hpp"

namespace poisson_gravity::app {
namespace {

void write_record(const hdf5::File& file, const std::string& name,
                  const MadeSnapshot::Record& record) {
    std::vector<double> packed;
    const hdf5::Handle type(H5Tcreate(H5T_COMPOUND, 1));
    for (const auto& [member, values] : record) {
        const hsize_t count = values.size();
        const hdf5::Handle member_type(count == 1 ? H5Tcopy(H5T_NATIVE_DOUBLE)
                                                  : H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &count));
        H5Tset_size(type.get(), (packed.size() + count) * sizeof(double));
        H5Tinsert(type.get(), member.c_str(), packed.size() * sizeof(double), member_type.get());
        packed.insert(packed.end(), values.begin(), values.end());
    }
    file.create_dataset("/Info/" + name, {1}, type.get())
        .write_rows(0, 1, type.get(), packed.data());
}

// Without values, the dataset is only declared, and takes no room.
void write_values(const hdf5::File& file, const std::string& name, const MadeSnapshot::Values& data,
                  bool awkwardly) {
    const hdf5::Shape shape(data.shape.begin(), data.shape.end());
    const int rank = static_cast<int>(shape.size());
    const hdf5::Handle links(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(links.get(), 1);
    const hdf5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    if (awkwardly) {
        hdf5::Shape chunk = shape;
        chunk.front() = 1;
        H5Pset_chunk(creation.get(), rank, chunk.data());
        H5Pset_deflate(creation.get(), 4);
    }
    const hdf5::Handle space(H5Screate_simple(rank, shape.data(), nullptr));
    const hdf5::Handle dataset =
        file.own(H5Dcreate2(file.id(), name.c_str(), awkwardly ? H5T_IEEE_F64BE : H5T_IEEE_F64LE,
                            space.get(), links.get(), creation.get(), H5P_DEFAULT),
                 "create " + name);
    if (data.values.empty()) return;
    file.check(H5Dwrite(dataset.get(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                        data.values.data()),
               "write " + name);
}

}  // namespace

MadeSnapshot::MadeSnapshot(int patch_size) : side(patch_size) {
    const double cells = 2.0 * side;
    const double h = 4 / cells;
    records["KeyInfo"] = {{"FormatVersion", {2509}},
                          {"Model", {1}},
                          {"Gravity", {1}},
                          {"Particle", {0}},
                          {"PatchSize", {1.0 * side}},
                          {"NPatch", {root_patches, patches - root_patches, 0}},
                          {"NX0", {cells, cells, cells}},
                          {"BoxSize", {4, 4, 4}},
                          {"CellSize", {h, h / 2, h / 4}},
                          {"CellScale", {4, 2, 1}},
                          {"Time", {0.5, 0.25, NAN}},
                          {"Step", {3}},
                          {"AveDens_Init", {mean_density}}};
    records["InputPara"] = {
        {"NewtonG", {newton_g}},     {"Opt__BC_Pot", {1}},      {"Opt__BC_Flu", {1, 1, 1, 1, 1, 1}},
        {"Opt__Pot_IntScheme", {4}}, {"Opt__SelfGravity", {1}}, {"Opt__ExtPot", {0}}};
    records["Makefile"] = {{"Comoving", {0}}};
    records["SymConst"] = {{"Pot_GhostSize", {5}}};

    datasets["/Tree/Corner"].shape = {patches, 3};
    for (int patch = 0; patch < patches; ++patch)
        for (int axis = 0; axis < 3; ++axis) {
            const int upper = patch >> axis & 1;
            corners().push_back(patch_size * (patch < root_patches ? 4 * upper : 4 + 2 * upper));
        }
    datasets["/GridData/Dens"].shape = {patches, side, side, side};
    for (std::size_t index = 0; index < patches * side * side * side; ++index)
        density().push_back(mean_density + wave(cell_centre(index)[0]));
}

void MadeSnapshot::make_isolated() {
    records["InputPara"]["Opt__BC_Pot"] = {2};
    records["InputPara"]["Opt__BC_Flu"] = {2, 2, 2, 2, 2, 2};
}

void MadeSnapshot::add_particle(double mass, const std::array<double, 3>& position, int type) {
    records["KeyInfo"]["Particle"] = {1};
    records["InputPara"].try_emplace("Par_Interp", std::vector<double>{1});
    const std::map<std::string, double> row{{"Mass", mass},
                                            {"PosX", position[0]},
                                            {"PosY", position[1]},
                                            {"PosZ", position[2]},
                                            {"Type", type}};
    for (const auto& [name, value] : row) {
        Values& column = datasets["/Particle/Par" + name];
        column.values.push_back(value);
        column.shape = {column.values.size()};
    }
}

void MadeSnapshot::save(const std::string& path, bool awkwardly) const {
    OutputFile output(path);
    hdf5::File file = hdf5::File::create(output);
    for (const auto& [name, record] : records) write_record(file, name, record);
    for (const auto& [name, data] : datasets) write_values(file, name, data, awkwardly);
    file.close();
    output.commit();
}

std::array<double, 3> MadeSnapshot::cell_centre(std::size_t index) const {
    const std::size_t patch = index / (side * side * side);
    const double h = 2.0 / side;
    const double cell_size = patch < root_patches ? h : h / 2;
    std::array<double, 3> centre{};
    for (int axis = 0; axis < 3; ++axis, index /= side)
        centre[axis] = datasets.at("/Tree/Corner").values[3 * patch + axis] * h / 4 +
                       (index % side + 0.5) * cell_size;
    return centre;
}

double MadeSnapshot::wave(double x) { return std::sin(2 * std::numbers::pi * x / 4); }

}  // namespace poisson_gravity::app
