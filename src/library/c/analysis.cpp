// The C interface's calls of analysis.hpp.
#include "src/library/c/guard.hpp"
#include "src/library/c/structs.hpp"

using namespace poisson_gravity;
using namespace poisson_gravity::detail;

struct pg_sampler : Sampler {
    using Sampler::Sampler;
};

namespace {

// Calls work(hierarchy, config, fields), with the fields in the mesh's precision.
template <class Work>
pg_status with_mesh(const pg_hierarchy_config* given, const pg_options* options,
                    const pg_hierarchy_fields* fields, pg_error* error, const Work& work) {
    return guarded(error, [&] {
        const pg_hierarchy_config config = completed(given);
        const Hierarchy hierarchy = to_hierarchy(config);
        const auto in_precision = [&]<class Real>(std::vector<BoxFields<Real>> storage) {
            work(hierarchy, to_hierarchy_config(config, options),
                 to_fields(completed(fields), hierarchy.patches(), storage));
        };
        if (is_double(config.precision))
            in_precision(std::vector<BoxFields<double>>());
        else
            in_precision(std::vector<BoxFields<float>>());
    });
}

template <class Real>
std::vector<BoxView<Real>> to_views(const pg_output_field* list, const char* name,
                                    const Hierarchy& hierarchy, const HierarchyFields<Real>&) {
    required(list, name);
    std::vector<BoxView<Real>> views(hierarchy.patches());
    for (std::size_t box = 0; box < views.size(); ++box)
        views[box] = {static_cast<Real*>(list[box].values), to_strides(list[box].strides)};
    return views;
}

}  // namespace

pg_status pg_sampler_create(pg_sampler** sampler, const pg_hierarchy_config* config,
                            const pg_options* options, const pg_hierarchy_fields* solved,
                            int32_t beyond_open_faces, pg_error* error) {
    if (sampler != nullptr) *sampler = nullptr;
    return with_mesh(config, options, solved, error, [&](const auto&... arguments) {
        pg_sampler*& made = required(sampler, "sampler");
        made = new pg_sampler(arguments..., beyond_open_faces != 0);
    });
}

pg_status pg_sampler_sample(const pg_sampler* sampler, size_t points, const double* positions,
                            double* potential, double* acceleration, double* tides,
                            pg_error* error) {
    return guarded(error, [&] {
        required(sampler, "sampler").sample(points, positions, {potential, acceleration, tides});
    });
}

void pg_sampler_destroy(pg_sampler* sampler) { delete sampler; }

pg_status pg_tidal_tensor(const pg_output_field* box_tides, const pg_hierarchy_config* config,
                          const pg_options* options, const pg_hierarchy_fields* solved,
                          pg_error* error) {
    return with_mesh(
        config, options, solved, error,
        [&](const Hierarchy& mesh, const HierarchyConfig& settings, const auto& typed) {
            tidal_tensor(mesh, settings, typed.boxes,
                         to_views(box_tides, "box_tides", mesh, typed).data());
        });
}

pg_status pg_add_softened(const pg_output_field* box_density, const pg_hierarchy_config* config,
                          const pg_options* options, const pg_hierarchy_fields* fields,
                          size_t deepest_level, pg_error* error) {
    return with_mesh(
        config, options, fields, error,
        [&](const Hierarchy& mesh, const HierarchyConfig& settings, const auto& typed) {
            add_softened(mesh, settings, typed.particles, deepest_level,
                         to_views(box_density, "box_density", mesh, typed).data());
        });
}

pg_status pg_own_potential(double* potential, const pg_hierarchy_config* config,
                           const pg_options* options, const pg_hierarchy_fields* fields,
                           pg_error* error) {
    return with_mesh(
        config, options, fields, error,
        [&](const Hierarchy& mesh, const HierarchyConfig& settings, const auto& typed) {
            own_potential(mesh, settings, typed.particles, typed.gravitational_constant, potential);
        });
}

pg_status pg_potential_energy(double* energy, size_t bodies, const double* mass,
                              const double* position, const double* width,
                              double gravitational_constant, const pg_options* options,
                              pg_error* error) {
    return guarded(error, [&] {
        double& found = required(energy, "energy");
        found = potential_energies({{bodies, mass, position, width}}, gravitational_constant,
                                   to_execution(options))[0];
    });
}
