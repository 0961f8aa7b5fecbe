#pragma once

#include "problems/communicator.hpp"

namespace poisson_gravity::app {

// The ranks of MPI_COMM_WORLD. It starts and ends MPI, whose own errors abort the job.
class MpiCommunicator final : public Communicator {
public:
    MpiCommunicator(int& argc, char**& argv);
    MpiCommunicator(const MpiCommunicator&) = delete;
    MpiCommunicator& operator=(const MpiCommunicator&) = delete;
    ~MpiCommunicator() override;

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    int node() const override { return node_; }
    int rank_in_node() const override { return rank_in_node_; }
    int ranks_in_node() const override { return ranks_in_node_; }

    std::vector<std::string> gather_bytes(const std::string& own) const override;
    Failure fail(const Failure& own) const override;

private:
    struct Meeting {
        std::vector<int> lengths;  // that the ranks have announced
        Failure failure;           // of the lowest rank that failed; the exit code is 0 if none did
    };

    // Every collective operation follows a meeting, with nothing between them that can throw. So a
    // failing rank meets the others wherever they are.
    Meeting meet(int exit_code, const std::string& own) const;
    std::vector<int> meet_or_throw(const std::string& own = {}) const;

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

    int rank_ = 0;
    int size_ = 1;
    int node_ = 0;
    int rank_in_node_ = 0;
    int ranks_in_node_ = 1;
};

}  // namespace poisson_gravity::app
