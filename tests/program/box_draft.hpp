#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "draft.hpp"
#include "problems/mesh.hpp"

namespace poisson_gravity::app {

// A hierarchy file of version 2 with a rough density and open faces. Its boxes are unequal,
// unaligned and in no order. The root has a hole under level 1, and level 2 lies partly on the
// root.
struct BoxDraft : FileDraft {
    using Point = std::array<double, 3>;
    using Field = std::function<double(const Point&)>;

    struct Row {
        std::size_t level;
        Box box;
    };

    BoxDraft() {
        numbers = {{"format_version", 2}, {"root_cell_size", width}};
        texts = {{"gravity_faces", "open"}};
        datasets["hierarchy/root_cells"] = {{3}, {24, 16, 32}};
        datasets["hierarchy/origin"] = {{3}, {origin.begin(), origin.end()}};
        list_boxes();
    }

    // After a change to `rows`.
    void list_boxes() {
        Values& levels = datasets["hierarchy/level"] = {{rows.size()}, {}};
        Values& corners = datasets["hierarchy/corner"] = {{rows.size(), 3}, {}};
        Values& ends = datasets["hierarchy/end"] = corners;
        for (const auto& [level, box] : rows) {
            levels.values.push_back(static_cast<double>(level));
            corners.values.insert(corners.values.end(), box.first.begin(), box.first.end());
            ends.values.insert(ends.values.end(), box.end.begin(), box.end.end());
        }
        const bool has_level_two = std::ranges::max(levels.values) == 2;
        datasets["hierarchy/ratios"] = has_level_two ? Values{{2}, {2, 4}} : Values{{}, {2}};
        std::mt19937 engine(1);
        datasets["hierarchy/density"] =
            sampled([&](const Point&) { return 1 + (engine() % 1024) / 1024.0; });
    }

    Values sampled(const Field& field) const {
        std::vector<double> values;
        for (const auto& [level, box] : rows) {
            const double h = width / std::array{1, 2, 8}[level];
            for (std::int64_t z = box.first[2]; z < box.end[2]; ++z)
                for (std::int64_t y = box.first[1]; y < box.end[1]; ++y)
                    for (std::int64_t x = box.first[0]; x < box.end[0]; ++x)
                        values.push_back(
                            field({origin[0] + (x + 0.5) * h, origin[1] + (y + 0.5) * h,
                                   origin[2] + (z + 0.5) * h}));
        }
        return {{values.size()}, values};
    }

    // In the finest box, in added cells beside it, and in the root's own cells.
    void add_particles() {
        datasets["particles/mass"] = {{3}, {2e-4, 1e-3, 0.03}};
        datasets["particles/position"] = {{3, 3},
                                          {0.43, 2.82, 1.19, 0.7, 2.8, 1.15, 1.7, 2.3, 3.9}};
    }

    static constexpr double width = 0.125;
    static constexpr Point origin{-1, 2, 0.5};
    std::vector<Row> rows{{2, {{80, 40, 32}, {104, 64, 56}}}, {0, {{0, 0, 0}, {5, 16, 32}}},
                          {1, {{10, 6, 4}, {17, 18, 14}}},    {0, {{11, 0, 0}, {24, 16, 32}}},
                          {0, {{5, 0, 7}, {11, 16, 32}}},     {1, {{17, 6, 4}, {22, 18, 14}}},
                          {0, {{5, 0, 0}, {11, 16, 2}}},      {0, {{5, 0, 2}, {11, 4, 7}}},
                          {0, {{5, 9, 2}, {11, 16, 7}}}};
};

}  // namespace poisson_gravity::app
