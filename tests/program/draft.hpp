#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "files/batch_file.hpp"
#include "support/program/run.hpp"

namespace poisson_gravity::app {

// An HDF5 file before it is written, so that a test can change anything about it.
struct FileDraft {
    using Handle = hdf5::Handle;
    using Shape = hdf5::Shape;
    using Texts = std::map<std::string, std::string>;

    struct Values {
        Shape shape;
        std::vector<double> values;  // if empty, the dataset is only declared
        hid_t type = H5T_IEEE_F64LE;
        std::function<void(hid_t)> lay_out{};  // sets its creation properties
    };

    void write(const std::filesystem::path& path) const {
        const Handle creation(H5Pcreate(H5P_FILE_CREATE));
        H5Pset_userblock(creation.get(), user_block);
        const Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation.get(), H5P_DEFAULT));
        for (const auto& [name, number] : numbers)
            write_attribute(file, name, number_type, H5T_NATIVE_DOUBLE, &number, attribute_shape);
        for (const auto& [name, vector] : vectors)
            write_attribute(file, name, number_type, H5T_NATIVE_DOUBLE, vector.data(),
                            {vector.size()});
        write_texts(file, texts);
        for (const auto& [name, dataset] : datasets) write_dataset(file, name, dataset);
        for (const auto& [name, attributes] : group_texts)
            write_texts(group_at(file, name), attributes);
    }

    std::map<std::string, double> numbers;
    std::map<std::string, std::vector<double>> vectors;
    Texts texts;
    std::map<std::string, Texts> dataset_texts;
    std::map<std::string, Texts> group_texts;  // a missing group is made, if its parent exists
    std::map<std::string, Values> datasets;
    hid_t number_type = H5T_IEEE_F64LE;
    Shape attribute_shape;
    bool fixed_length = false;
    bool compressed = false;
    hsize_t user_block = 0;

private:
    static Handle space_of(const Shape& shape) {
        return Handle(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    }

    static Handle group_at(const Handle& file, const std::string& name) {
        return Handle(
            H5Lexists(file.get(), name.c_str(), H5P_DEFAULT) > 0
                ? H5Gopen2(file.get(), name.c_str(), H5P_DEFAULT)
                : H5Gcreate2(file.get(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    }

    void write_attribute(const Handle& file, const std::string& name, hid_t stored, hid_t given,
                         const void* value, const Shape& shape) const {
        const Handle attribute(H5Acreate2(file.get(), name.c_str(), stored, space_of(shape).get(),
                                          H5P_DEFAULT, H5P_DEFAULT));
        ASSERT_GE(H5Awrite(attribute.get(), given, value), 0);
    }

    void write_texts(const Handle& object, const Texts& attributes) const {
        for (const auto& [name, text] : attributes) {
            const Handle type(H5Tcopy(H5T_C_S1));
            H5Tset_size(type.get(), fixed_length ? text.size() : H5T_VARIABLE);
            const char* start = text.c_str();
            write_attribute(object, name, type.get(), type.get(),
                            fixed_length ? start : static_cast<const void*>(&start),
                            attribute_shape);
        }
    }

    void write_dataset(const Handle& file, const std::string& name, const Values& made) const {
        const Handle links(H5Pcreate(H5P_LINK_CREATE));
        H5Pset_create_intermediate_group(links.get(), 1);
        const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
        if (compressed) {
            const Shape chunk(made.shape.size(), 3);
            H5Pset_chunk(layout.get(), static_cast<int>(chunk.size()), chunk.data());
            H5Pset_shuffle(layout.get());
            H5Pset_deflate(layout.get(), 1);
        }
        if (made.lay_out) made.lay_out(layout.get());
        const Handle dataset(H5Dcreate2(file.get(), name.c_str(), made.type,
                                        space_of(made.shape).get(), links.get(), layout.get(),
                                        H5P_DEFAULT));
        ASSERT_GE(dataset.get(), 0);
        if (dataset_texts.contains(name)) write_texts(dataset, dataset_texts.at(name));
        if (made.values.empty()) return;
        ASSERT_GE(H5Dwrite(dataset.get(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                           made.values.data()),
                  0);
    }
};

// Of a batch file.
struct Draft : FileDraft {
    explicit Draft(PatchGeometry geometry = {8, 2, 1}, std::size_t patches = 3, unsigned seed = 1) {
        numbers = {{"patch_size", geometry.cells},
                   {"pot_ghost", geometry.pot_ghost},
                   {"gra_ghost", geometry.gra_ghost},
                   {"cell_size", 0.25},
                   {"poisson_coefficient", 2.5},
                   {"time_step", 0.125},
                   {"gradient_points", 3}};
        texts = {{"interpolation", "quad"}};
        std::mt19937 engine(seed);
        const auto random = [&engine](const Shape& shape, std::size_t count) {
            Values made{shape, std::vector<double>(count)};
            for (double& value : made.values)
                value = 1 + (engine() % 1024) / 1024.0;  // exact as floats
            return made;
        };
        datasets["density"] = random(cubes_shape(patches, geometry.density_side()),
                                     patches * geometry.density_size());
        datasets["coarse_potential"] =
            random(cubes_shape(patches, geometry.coarse_side()), patches * geometry.coarse_size());
        datasets["fluid"] =
            random(fluid_shape(patches, geometry.cells), patches * geometry.fluid_size());
    }
};

}  // namespace poisson_gravity::app
