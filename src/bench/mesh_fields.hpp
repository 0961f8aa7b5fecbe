// The arrays of a MeshShape, where the backend works.
#pragma once

#include <vector>

#include "bench/mesh_solution.hpp"
#include "bench/residence.hpp"

namespace poisson_gravity::bench {

// Each box has an allocation of its own, with all its fields and two ghost layers around each.
// Patches share one, in which each field is packed.
template <class Real>
class MeshFields {
public:
    MeshFields(const MeshShape& shape, const Residence& residence);

    // The inputs have been filled.
    HierarchyFields<Real> fields();
    void poison_outputs();  // of the levels that are solved
    // The largest in any output, in the leaves of boxes from all over each level.
    double error();
    double error_bound() const { return solution_.error_bound(); }

private:
    // The fields of a box, in the order in which they lie.
    enum Slot { density, potential, acceleration, face_gradient = acceleration + 3 };

    struct PlacedBox {
        Box cells;
        int level = 0;
        Strides strides{};             // `component` leads from one slot to the next
        std::ptrdiff_t first_own = 0;  // in a slot
    };

    int slots() const { return face_gradient + (shape_.face_gradients ? 3 : 0); }
    bool has_patches() const { return shape_.box_side == 0; }
    Real* slot_of(std::size_t box, int slot);
    void fill_density();
    double error_in(std::size_t box);

    MeshShape shape_;
    MeshSolution solution_;
    app::Filler filler_;
    std::vector<PlacedBox> boxes_;
    std::vector<Array<Real>> allocations_;
    Array<Real> poison_;  // enough for the outputs of any box
    std::vector<BoxFields<Real>> views_;
};

}  // namespace poisson_gravity::bench
