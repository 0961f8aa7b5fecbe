// Meshes and particles for the tests of forces. A root cell is 1 wide, and 4 pi G is 1.
#pragma once

#include <numbers>

#include "support/composite/boxes.hpp"

namespace poisson_gravity::test {

inline constexpr double newton_constant = 0.25 / std::numbers::pi;
inline constexpr std::array both_deposits{Deposit::cic, Deposit::tsc};

Hierarchy mesh_with(const std::string& faces, Index root_cells,
                    const std::vector<std::vector<Box>>& refined = {});
// Each block of a region with even odds, which leaves edges and corners of every kind.
std::vector<Box> ragged(const Box& region, std::mt19937& random);
// The same domain as a root alone, with cells so many times finer.
Hierarchy uniform_grid(Hierarchy hierarchy, int times);

Point anywhere_in(const Point& low, const Point& high, std::mt19937& random);
double length(const Point& vector);
Point operator+(const Point& a, const Point& b);
Point operator-(const Point& a, const Point& b);

double no_gas(const Point&);
void add_particle(BoxScene& scene, double mass, const Point& at);
Point pull_on(const BoxScene& scene, std::size_t particle);
Point pull_in(const BoxData& box, Index cell);
// In the finest box that holds the point.
Point pull_at(const BoxScene& scene, const Point& at);
const BoxData& box_at(const BoxScene& scene, const Point& at);

// One plan, for one set of particles after another.
class Trial {
public:
    explicit Trial(const BoxScene& scene) : scene_(scene), plan_(plan_of<double>(scene)) {}

    // The particles have the mass 1.
    std::vector<Point> pulls_on(const std::vector<Point>& positions);
    const BoxScene& scene() const { return scene_; }
    HierarchyPlan<double>& plan() { return plan_; }

private:
    BoxScene scene_;
    HierarchyPlan<double> plan_;
};

class Forces : public OnBackend {
protected:
    // With a deposit, the plan takes particles.
    static BoxScene scene_of(const Hierarchy& hierarchy, const Field& density,
                             std::optional<Deposit> deposit = {});
};

}  // namespace poisson_gravity::test
