// In place of AMReX's MLMG with MLPoisson. You compile it against your own AMReX, whose ranks,
// stream, memory and Real it follows. With MPI, link PoissonGravity::mpi.
#pragma once

#include <deque>
#include <optional>

#include "poisson_gravity/amrex/views.hpp"
#include "poisson_gravity/amrex/walls.hpp"
#ifdef AMREX_USE_MPI
#include "poisson_gravity/mpi.hpp"
#endif

namespace poisson_gravity {

// All ranks make the same calls. One that fails throws Error on all.
class AmrexPoisson {
public:
    using Faces = detail::for_amrex::Faces;
    using Potentials = detail::for_amrex::Potentials;
    using Sources = detail::for_amrex::Sources;

    // Why MLMG must be kept, or nothing if it need not.
    static std::string unserved(const amrex::Vector<amrex::Geometry>& geometry, Faces low,
                                Faces high) {
        const std::string reason = detail::for_amrex::unserved_geometry(geometry);
        return reason.empty() ? detail::for_amrex::unserved_faces(geometry[0], low, high) : reason;
    }
    static std::string unserved(const amrex::MultiFab& data) {
        return detail::for_amrex::unserved_data(data);
    }

    // `geometry` has every level that there may be. With `open`, empty space lies beyond the
    // Dirichlet faces.
    AmrexPoisson(const amrex::Vector<amrex::Geometry>& geometry, Faces low, Faces high,
                 bool open = false, Discretisation discretisation = Discretisation::amrex)
        : discretisation_(discretisation) {
        detail::for_amrex::refuse_if(unserved(geometry, low, high));
        levels_ = {geometry, detail::for_amrex::domain_of(geometry, low, high, open)};
    }

    // Costs nothing if they have not changed. The levels end with the first that is empty.
    void setGrids(const amrex::Vector<amrex::BoxArray>& grids,
                  const amrex::Vector<amrex::DistributionMapping>& owners) {
        using detail::for_amrex::require;
        int count = 0;
        while (count < grids.size() && !grids[count].empty()) ++count;
        require(0 < count && count <= std::min(levels_.geometry.size(), owners.size()),
                "there must be grids, and a geometry and a distribution for each of their levels");
        int kept = 0;
        while (kept < std::min(count, levels_.count()) && grids[kept] == levels_.grids[kept] &&
               owners[kept] == levels_.owners[kept])
            ++kept;
        if (kept == count && kept == levels_.count()) return;

        std::vector<std::vector<Box>> boxes;
        for (int level = kept; level < count; ++level) {
            require(grids[level].ixType().cellCentered(), "nodal data are not served");
            require(owners[level].size() == grids[level].size(),
                    "a distribution does not have the size of its grids");
            boxes.push_back(
                detail::for_amrex::own_boxes(levels_.geometry[level], grids[level], owners[level]));
        }
        if (plan_)
            plan_->regrid_boxes(kept, boxes);
        else
            plan_.emplace(make_plan(boxes));
        levels_.grids.assign(grids.begin(), grids.begin() + count);
        levels_.owners.assign(owners.begin(), owners.begin() + count);
        levels_.mesh.boxes.resize(kept);
        levels_.mesh.boxes.insert(levels_.mesh.boxes.end(), boxes.begin(), boxes.end());
        for (Field* field : {&potential_, &correction_}) {
            while (int(field->walls.size()) > kept) field->walls.pop_back();
            for (int level = kept; level < count; ++level)
                field->walls.emplace_back(levels_, level);
        }
    }

    // laplacian(phi) = rhs, from phi as the guess. It reads wall values from phi's ghost cells,
    // fills one layer of them, and returns the largest residual. Until you write to those beyond a
    // wall, the wall keeps its values.
    amrex::Real solve(const Potentials& phi, const Sources& rhs, const AmrexSolve& how = {}) {
        BL_PROFILE("AmrexPoisson::solve");
        levels_.validate(phi, rhs, how);
        Fields fields;
        fields.potential_ghost = detail::for_amrex::has_ghost_cells(phi) ? 1 : 0;
        // The solver's own first guess is better than none.
        fields.warm_start = phi[0]->norminf(0) != 0;
        return run(phi, rhs, how, fields);
    }

    // Finds the outputs of a given phi, as compResidual does, and returns the largest residual.
    amrex::Real evaluate(const Potentials& phi, const Sources& rhs, const AmrexSolve& how = {}) {
        levels_.validate(phi, rhs, how);
        Fields fields;
        fields.evaluate_only = true;
        return run(phi, rhs, how, fields);
    }

    // Of the latest solve.
    Convergence convergence() const { return plan_ ? plan_->convergence() : Convergence{}; }

private:
    using Plan = HierarchyPlan<amrex::Real>;
    using Fields = HierarchyFields<amrex::Real>;
    using Walls = detail::for_amrex::KeptWalls;

    // What one solve leaves for the next.
    struct Field {
        FieldState state;
        std::deque<Walls> walls;  // by level
    };

    Plan make_plan(const std::vector<std::vector<Box>>& boxes) const {
        Hierarchy mesh = levels_.mesh;
        mesh.boxes = boxes;
        HierarchyConfig config;
        config.discretisation = discretisation_;
        config.execution.threads = amrex::OpenMP::get_max_threads();
#ifdef AMREX_USE_CUDA
        config.execution.backend = Backend::gpu;
        config.execution.memory = Memory::device;
        config.execution.device = amrex::Gpu::Device::deviceId();
        config.execution.stream = amrex::Gpu::gpuStream();
#endif
#ifdef AMREX_USE_MPI
        if (amrex::ParallelContext::NProcsSub() > 1)
            return distributed_plan<amrex::Real>(amrex::ParallelContext::CommunicatorSub(), mesh,
                                                 config,
                                                 {amrex::ParallelDescriptor::UseGpuAwareMpi()});
#endif
        return Plan(mesh, config);
    }

    amrex::Real run(const Potentials& phi, const Sources& rhs, AmrexSolve how, Fields fields) {
        Field& field = how.correction ? correction_ : potential_;
        const std::size_t first = how.first_level;
        // A range takes the potential beyond open faces from a state, so coarse data of 0 get one.
        const bool is_open = first > 0 && levels_.nears_open_face(how.first_level);
        if (is_open && how.coarse != nullptr && how.coarse->norminf(0) == 0) how.coarse = nullptr;

        const bool polishes = discretisation_ != Discretisation::amrex && !how.acceleration.empty();
        const detail::for_amrex::Views views(levels_, phi, rhs, how, polishes);
        fields.boxes = views.data();
        fields.levels = {first, first + phi.size() - 1};
        fields.plain_source = true;
        fields.average_face_gradients = false;
        // MLMG's callers switch a tolerance off with a negative one.
        fields.tolerance = std::max<amrex::Real>(how.relative, 0);
        fields.absolute_tolerance = std::max<amrex::Real>(how.absolute, 0);
        // Under a boundary of 0, what earlier solves have found in added cells does not hold.
        fields.state = first == 0 || how.coarse != nullptr ? &field.state : nullptr;
        FieldState of_nothing;
        if (is_open && how.coarse == nullptr) {
            Fields nothing;
            nothing.boxes = views.data();
            nothing.levels = {0, first - 1};
            nothing.state = fields.state = &of_nothing;
            plan_->submit(nothing);
            plan_->wait();
        }

        const auto on_walls = [&](const auto& visit) {
            for (int at = 0; at < phi.size(); ++at) visit(field.walls[first + at], *phi[at]);
        };
        on_walls([&](Walls& walls, amrex::MultiFab& level) {
            walls.compare(level);
            walls.restore(level, Walls::given);
            if (!fields.evaluate_only) walls.keep(level, Walls::given);
        });
        submit(fields, first > 1 && how.coarse != nullptr && how.coarser.empty(),
               is_open && how.coarse != nullptr);
        on_walls([&](Walls& walls, amrex::MultiFab& level) {
            if (fields.evaluate_only) return walls.restore(level, Walls::filled);
            walls.keep(level, Walls::filled);
        });
        plan_->wait();
        return amrex::Real(plan_->convergence().absolute_residual);
    }

    // A refusal names the library's arguments, so it gets what this header's callers can do.
    void submit(const Fields& fields, bool lacks_coarser, bool is_open) {
        try {
            plan_->submit(fields);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::invalid_argument) throw;
            std::string advice;
            if (is_open) advice += ". Near open faces, first solve this field from level 0";
            if (lacks_coarser) advice += ". These grids may need AmrexSolve::coarser";
            throw Error(error.kind(), error.what() + advice);
        }
    }

    detail::for_amrex::Levels levels_;
    Discretisation discretisation_;
    Field potential_, correction_;
    std::optional<Plan> plan_;
};

}  // namespace poisson_gravity
