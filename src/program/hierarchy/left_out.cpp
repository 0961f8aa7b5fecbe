#include "program/hierarchy/left_out.hpp"

namespace poisson_gravity::app {
namespace {

// The reader gives a user-coded face as a vacuum. Only a refined patch on it looks beyond.
bool is_refined_at_user_face(const Hierarchy& hierarchy) {
    for (std::size_t level = 1; level < hierarchy.levels.size(); ++level)
        for (const Corner& corner : hierarchy.levels[level])
            for (int face = 0; face < 6; ++face)
                if (hierarchy.gas_faces[face] == Boundary::vacuum &&
                    touches_face(hierarchy, level, corner, face))
                    return true;
    return false;
}

}  // namespace

LeftOut find_left_out(const GravitySources& sources, const HierarchyProblem& problem,
                      bool runs_patch_method) {
    const bool guesses_gas = runs_patch_method && is_refined_at_user_face(problem.hierarchy);
    LeftOut left_out{
        {}, !sources.self || sources.external_potential || sources.extra_mass || guesses_gas};
    const auto say_if = [&](bool holds, const char* notice) {
        if (holds) left_out.notices.emplace_back(notice);
    };
    say_if(!sources.self, "The run had no self-gravity; this is the gravity that it left out.");
    say_if(sources.external_potential,
           "The run's external potential is not in the file, and is left out.");
    say_if(sources.external_acceleration,
           "The run's external acceleration is not in the file, and is left out.");
    say_if(sources.extra_mass,
           "The run's extra gravitating mass is not in the file, and is left out.");
    say_if(guesses_gas,
           "Refined patches touch a user-coded face, whose gas is not in the file; the patch "
           "method takes the density beyond it as 0.");
    return left_out;
}

}  // namespace poisson_gravity::app
