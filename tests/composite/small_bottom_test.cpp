// Only a GPU's plans take this way, so the CPU runs its passes here.
#include <gtest/gtest.h>

#include <random>

#include "CPU_Solver/level/one_thread.hpp"
#include "src/library/mesh/axis_modes.hpp"
#include "support/composite/scenes.hpp"

namespace poisson_gravity::test {
namespace {

// A grid with one block around the domain, whose cells hold images.
class Bottom {
public:
    Bottom(const detail::Cell& cells, const std::string& faces)
        : axes_(detail::image_axes(cells, box({8, 8, 8}, faces).gravity_faces.value())) {
        for (int axis = 0; axis < 3; ++axis) {
            level_.grid.extent[axis] = (cells[axis] + 7) / 8 + 2;
            level_.origin[axis] = 8;
        }
    }

    void for_each_cell(const auto& visit) const {
        for (int k = 0; k < axes_[2].cells; ++k)
            for (int j = 0; j < axes_[1].cells; ++j)
                for (int i = 0; i < axes_[0].cells; ++i) visit(detail::Cell{i, j, k});
    }

    std::vector<float> field() const { return std::vector<float>(level_.grid.size() * 512, NAN); }
    std::size_t index(const detail::Cell& at) const { return level_.index_of(at[0], at[1], at[2]); }

    std::vector<float> solved(const std::vector<float>& residual) const {
        std::vector<detail::AxisModes> along(3);
        for (int axis = 0; axis < 3; ++axis)
            along[axis] = detail::modes_along(axes_[axis], weights_[axis]);
        std::vector<detail::AxisModes::Matrix> planes(axes_[2].cells);
        std::vector<float> correction = field();
        for (const detail::Way way : {detail::Way::there, detail::Way::both, detail::Way::back}) {
            const detail::SolveSmallBottom pass{
                level_, axes_, along.data(), residual.data(), planes.data(), correction.data(),
                way};
            for (std::size_t item = 0; item < pass.items(); ++item)
                cpu::run_alone(pass, item, pass.items());
        }
        return correction;
    }

    double left_side(const std::vector<float>& values, const detail::Cell& cell) const {
        double sum = 0;
        for (int face = 0; face < 6; ++face) {
            detail::Cell next = cell;
            next[face / 2] += 2 * (face % 2) - 1;
            sum += weights_[face / 2] * (double{values[index(next)]} - values[index(cell)]);
        }
        return sum;
    }

private:
    detail::ImageAxes axes_;
    detail::FullLevel level_{};
    detail::Vector3 weights_{1, 0.5, 0.25};
};

TEST(SmallBottom, SolvesTheEquationBetweenAnyFaces) {
    std::mt19937 random(1);
    for (const detail::Cell& cells : {detail::Cell{32, 32, 32}, {5, 32, 1}, {1, 2, 19}})
        for (const std::string faces :
             {"pppppp", "mmmmmm", "dddddd", "dmmdpp", "ppdmmd", "mdppdm"}) {
            SCOPED_TRACE(faces + testing::PrintToString(cells));
            const Bottom bottom(cells, faces);
            std::vector<float> residual = bottom.field();
            double mean = 0;
            bottom.for_each_cell([&](const detail::Cell& cell) {
                mean += residual[bottom.index(cell)] =
                    std::uniform_real_distribution(-1.0F, 1.0F)(random);
            });
            mean *= faces.find('d') == std::string::npos ? 1.0 / cells[0] / cells[1] / cells[2] : 0;

            const std::vector<float> correction = bottom.solved(residual);
            // Six sums of 32 terms leave some epsilons in a correction of up to 30, and the
            // stencil's weights add up to 7.
            bottom.for_each_cell([&](const detail::Cell& cell) {
                ASSERT_NEAR(bottom.left_side(correction, cell), residual[bottom.index(cell)] - mean,
                            1e-4);
            });
        }
}

}  // namespace
}  // namespace poisson_gravity::test
