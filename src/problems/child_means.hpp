// Carries means over a cell's eight children from one level to the covered cells of the next
// coarser one, which may be another rank's.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "problems/borrowed.hpp"
#include "problems/leaves.hpp"

namespace poisson_gravity::app {

class ChildMeans {
public:
    // `level` is the children's, and each has `components` values.
    ChildMeans(const Leaves& leaves, std::size_t level, std::size_t components)
        : leaves_(leaves),
          level_(level),
          components_(components),
          first_slot_(first_patch(leaves.share().own(), level)),
          per_patch_(components * cells_per_patch(leaves.hierarchy()) / 8),
          sums_(leaves.share().own().levels[level].size() * per_patch_) {}

    // First this for each of the rank's own cells, with one thread to a patch,
    void add(const Site& child, double value, std::size_t component = 0) {
        sums_[(child.slot - first_slot_) * per_patch_ + place(child, component)] += value;
    }

    // then this on every rank,
    void deliver() {
        const Share& share = leaves_.share();
        std::vector<std::size_t> wanted;
        const std::size_t end = first_patch(leaves_.hierarchy(), level_);
        for (std::size_t parent = first_patch(leaves_.hierarchy(), level_ - 1); parent < end;
             ++parent)
            for (const std::size_t child : leaves_.children(parent))
                if (share.owns(parent) && child != Leaves::no_patch && !share.owns(child))
                    wanted.push_back(child);
        delivered_.emplace(share, sums_, per_patch_, std::move(wanted), first_slot_);
    }

    // and then this for any of its covered cells.
    double of(const Site& covered, std::size_t component) const {
        const Site child = leaves_.child(covered, 0);
        return delivered_->of(child.patch)[place(child, component)] / 8;
    }

private:
    std::size_t place(const Site& child, std::size_t component) const {
        const Site halved{child.level, 0, 0, parent_cell(child.cell), child.side / 2};
        return halved.index_in_patch() * components_ + component;
    }

    const Leaves& leaves_;
    std::size_t level_;
    std::size_t components_;
    std::size_t first_slot_;
    std::size_t per_patch_;
    std::vector<double> sums_;
    std::optional<Borrowed<double>> delivered_;
};

}  // namespace poisson_gravity::app
