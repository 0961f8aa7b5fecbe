#include "files/batch_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "files/attributes.hpp"
#include "files/known_items.hpp"

namespace poisson_gravity::app {
namespace {

constexpr int batch_file_version = 1;

constexpr const char* expected_potential = "/expected/potential";
constexpr const char* expected_fluid = "/expected/fluid";

BatchSettings read_settings(const hdf5::File& file) {
    BatchSettings settings;
    PatchGeometry& geometry = settings.geometry;
    geometry.cells = whole_attribute(file, "patch_size", patch_sides);
    geometry.pot_ghost = whole_attribute(file, "pot_ghost", {1, 2, 3, 4, 5});
    geometry.gra_ghost = whole_attribute(file, "gra_ghost", {0, 1, 2});
    if (geometry.gra_ghost > geometry.pot_ghost)
        file.fail(fmt::format("gra_ghost is {}, and must be at most pot_ghost, which is {}",
                              geometry.gra_ghost, geometry.pot_ghost));
    settings.interpolation = named_attribute<Interpolation>(file, "interpolation");
    settings.cell_size = positive_attribute(file, "cell_size");
    settings.poisson_coefficient = finite_attribute(file, "poisson_coefficient");
    settings.has_fluid = file.has("/fluid");
    if (settings.has_fluid) {
        settings.time_step = finite_attribute(file, "time_step");
        settings.gradient = static_cast<Gradient>(whole_attribute(file, "gradient_points", {3, 5}));
    }
    return settings;
}

// Reads `count` rows from row `first` on, going round to row 0 after the last.
template <class T>
void read_round(const hdf5::Dataset& dataset, std::size_t first, std::size_t count,
                std::size_t row_size, T* values) {
    const std::size_t rows = dataset.shape().front();
    const std::size_t head = std::min(count, rows - first % rows);
    dataset.read_rows(first % rows, head, values);
    dataset.read_rows(0, std::min(count, rows) - head, values + head * row_size);
#pragma omp parallel for
    for (std::size_t row = rows; row < count; ++row)
        std::copy_n(values + row % rows * row_size, row_size, values + row * row_size);
}

// Reads the central `side` cells of each cube.
template <class Real>
void read_cubes(const hdf5::Dataset& dataset, PatchRange range, int side, Real* values) {
    const auto stored_side = static_cast<int>(dataset.shape().back());
    if (side == stored_side)
        return read_round(dataset, range.first, range.count, cubed(side), values);

    constexpr std::size_t patches_at_once = 256;
    const int margin = (stored_side - side) / 2;
    std::vector<Real> stored(patches_at_once * cubed(stored_side));
    for (std::size_t done = 0; done < range.count; done += patches_at_once) {
        const std::size_t count = std::min(patches_at_once, range.count - done);
        read_round(dataset, range.first + done, count, cubed(stored_side), stored.data());
        for (std::size_t patch = 0; patch < count; ++patch)
            for (int k = margin; k < margin + side; ++k)
                for (int j = margin; j < margin + side; ++j) {
                    const std::size_t row = (patch * stored_side + k) * stored_side + j;
                    values = std::copy_n(&stored[row * stored_side + margin], side, values);
                }
    }
}

}  // namespace

hdf5::Shape cubes_shape(std::size_t patches, int side) {
    const auto extent = static_cast<hsize_t>(side);
    return {patches, extent, extent, extent};
}

hdf5::Shape fluid_shape(std::size_t patches, int cells) {
    hdf5::Shape shape = cubes_shape(patches, cells);
    shape.insert(shape.begin() + 1, fluid_components);
    return shape;
}

void refuse_reversed_axes(const hdf5::Dataset& density, int side) {
    const hdf5::Shape& shape = density.shape();
    const hdf5::Shape reversed(shape.rbegin(), shape.rend());
    if (shape != reversed && reversed == cubes_shape(shape.back(), side))
        density.fail(fmt::format(
            "{} is {}, and must be {}: the patch is the first axis in C and Python, and the "
            "last in Fortran and MATLAB",
            density.name(), hdf5::format_shape(shape), hdf5::format_shape(reversed)));
}

void write_attributes(const BatchSettings& settings, const hdf5::File& file) {
    file.set_attribute("format_version", batch_file_version);
    file.set_attribute("patch_size", settings.geometry.cells);
    file.set_attribute("pot_ghost", settings.geometry.pot_ghost);
    file.set_attribute("gra_ghost", settings.geometry.gra_ghost);
    file.set_attribute("interpolation", name_of(settings.interpolation));
    file.set_attribute("cell_size", settings.cell_size);
    file.set_attribute("poisson_coefficient", settings.poisson_coefficient);
    if (!settings.has_fluid) return;
    file.set_attribute("time_step", settings.time_step);
    file.set_attribute("gradient_points", static_cast<int>(settings.gradient));
}

BatchFile::BatchFile(const std::filesystem::path& path) : file_(hdf5::File::open(path)) {
    read_version(file_, batch_file_version);
    check_batch_names(file_);
    const hdf5::Dataset density = file_.dataset("/density");
    settings_ = read_settings(file_);
    precision_ = precision_of_type(density);

    const PatchGeometry geometry = settings_.geometry;
    if (density.shape().size() != 4 || density.shape().front() == 0)
        file_.fail(
            fmt::format("/density is {0}, and must be [patches][{1}][{1}][{1}] with at least "
                        "one patch",
                        hdf5::format_shape(density.shape()), geometry.density_side()));
    refuse_reversed_axes(density, geometry.density_side());
    patches_ = density.shape().front();
    density.require_shape(cubes_shape(patches_, geometry.density_side()));
    file_.dataset("/coarse_potential").require_shape(cubes_shape(patches_, geometry.coarse_side()));
    if (file_.has(expected_potential))
        file_.dataset(expected_potential)
            .require_shape(cubes_shape(patches_, geometry.output_side()));
    for (const char* fluid : {"/fluid", expected_fluid})
        if (file_.has(fluid))
            file_.dataset(fluid).require_shape(fluid_shape(patches_, geometry.cells));
}

template <class Real>
void BatchFile::fill(BatchData<Real>& data) const {
    const PatchGeometry geometry = data.settings.geometry;
    read_cubes(file_.dataset("/density"), data.range, geometry.density_side(), data.density.data());
    read_cubes(file_.dataset("/coarse_potential"), data.range, geometry.coarse_side(),
               data.coarse_potential.data());
    if (data.settings.has_fluid)
        read_round(file_.dataset("/fluid"), data.range.first, data.range.count,
                   geometry.fluid_size(), data.fluid.data());
}

template void BatchFile::fill(BatchData<float>&) const;
template void BatchFile::fill(BatchData<double>&) const;

Expected BatchFile::expected(PatchRange range) const {
    Expected expected;
    expected.patches = std::min(range.count, patches_);
    expected.output_side = settings_.geometry.output_side();
    expected.precision = precision_;
    for (const char* name : {"/coarse_potential", "/fluid", expected_potential, expected_fluid})
        if (file_.has(name) && file_.dataset(name).is_single_precision())
            expected.precision = Precision::float32;

    const auto read = [&](const char* name, std::size_t row_size, std::vector<double>& values) {
        if (!file_.has(name)) return;
        values.resize(expected.patches * row_size);
        read_round(file_.dataset(name), range.first, expected.patches, row_size, values.data());
    };
    read(expected_potential, settings_.geometry.output_size(), expected.potential);
    read(expected_fluid, settings_.geometry.fluid_size(), expected.fluid);
    return expected;
}

double BatchFile::expected_bytes(std::size_t patches) const {
    const std::size_t values =
        (file_.has(expected_potential) ? settings_.geometry.output_size() : 0) +
        (file_.has(expected_fluid) ? settings_.geometry.fluid_size() : 0);
    return static_cast<double>(std::min(patches, patches_)) *
           static_cast<double>(values * sizeof(double));
}

}  // namespace poisson_gravity::app
