#pragma once

#include <functional>

#include "distributed/mpi_network.hpp"
#include "problems/communicator.hpp"

namespace poisson_gravity::app {

// Starts and ends MPI.
class MpiSession {
public:
    MpiSession(int& argc, char**& argv);
    MpiSession(const MpiSession&) = delete;
    MpiSession& operator=(const MpiSession&) = delete;
    ~MpiSession();
};

// The ranks of MPI_COMM_WORLD, on the library's network. MPI's own errors abort the job.
class MpiCommunicator final : public Communicator {
public:
    MpiCommunicator();

    int rank() const override { return world_.rank(); }
    int size() const override { return world_.size(); }
    int node() const override { return node_; }
    int rank_in_node() const override { return rank_in_node_; }
    int ranks_in_node() const override { return ranks_in_node_; }

    std::vector<std::string> gather_bytes(const std::string& own) const override;
    Failure fail(const Failure& own) const override;

private:
    // Throws the job's Failure if a rank has called fail(). It comes right before every collective
    // operation, so a failing rank meets the others wherever they are.
    void meet() const;
    // Calls ready() before each collective operation.
    std::vector<std::string> allgatherv(const std::string& own,
                                        const std::function<void()>& ready) const;

    template <class Real>
    HierarchyPlan<Real> shared_plan(const Hierarchy& own, const HierarchyConfig& config,
                                    std::optional<bool> cuda_aware) const;
    HierarchyPlan<float> make_plan(const Hierarchy& own, const HierarchyConfig& config,
                                   std::optional<bool> cuda_aware, float precision) const override;
    HierarchyPlan<double> make_plan(const Hierarchy& own, const HierarchyConfig& config,
                                    std::optional<bool> cuda_aware,
                                    double precision) const override;
    void transpose(std::span<std::size_t> counts) const override;
    void deliver(std::span<const std::span<const std::byte>> from,
                 std::span<const std::span<std::byte>> to) const override;

    mutable detail::MpiNetwork world_;
    int node_ = 0;
    int rank_in_node_ = 0;
    int ranks_in_node_ = 1;
};

}  // namespace poisson_gravity::app
