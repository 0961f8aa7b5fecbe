// Snapshots in GAMER's format, made without GAMER.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

namespace poisson_gravity::app {

// A snapshot to edit and save. It starts as a periodic box of side 4 with 2^3 root patches and one
// refined group in a corner, holding a sine wave of density along x, without a potential.
struct MadeSnapshot {
    using Record = std::map<std::string, std::vector<double>>;
    struct Values {
        std::vector<std::size_t> shape;
        std::vector<double> values;
    };

    static constexpr int root_cells = 16;  // this and root_cell_size are for patches of 8
    static constexpr int root_patches = 8;
    static constexpr int patches = 16;
    static constexpr double root_cell_size = 0.25;
    static constexpr double newton_g = 0.7;
    static constexpr double mean_density = 3;

    explicit MadeSnapshot(int patch_size = 8);
    void make_isolated();
    void add_particle(double mass, const std::array<double, 3>& position, int type);
    // `awkwardly` is big-endian, chunked and compressed.
    void save(const std::string& path, bool awkwardly = false) const;

    // Of the cell with this index in a field.
    std::array<double, 3> cell_centre(std::size_t index) const;
    static double wave(double x);
    std::vector<double>& corners() { return datasets["/Tree/Corner"].values; }
    std::vector<double>& density() { return datasets["/GridData/Dens"].values; }

    std::size_t side;  // of a patch
    std::map<std::string, Record> records;
    std::map<std::string, Values> datasets;
};

}  // namespace poisson_gravity::app
