#pragma once

#include <vector>

#include "detail/ranks/network.hpp"
#include "poisson_gravity/mpi.hpp"

namespace poisson_gravity::detail {

bool mpi_is_running();

// The one place that moves data through MPI, for the library and the program. It works on a
// duplicate of the communicator, so no message of the caller's can meet one of its.
class MpiNetwork final : public Network {
public:
    MpiNetwork(MPI_Comm communicator, const MpiOptions& options);
    MpiNetwork(const MpiNetwork&) = delete;
    MpiNetwork& operator=(const MpiNetwork&) = delete;
    ~MpiNetwork() override;

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    bool takes_device_memory() const override;

    void gather(std::byte* all, Cuts cuts) override;
    void reduce(std::span<Word> words, Reduction reduction) override;
    void transpose(std::span<Word> one_for_each_rank) override;
    void start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) override;
    // The same for messages that lie apart, one for each rank.
    void start(std::span<const std::span<const std::byte>> sent,
               std::span<const std::span<std::byte>> received);
    void finish() override;
    [[noreturn]] void end_job(const std::string& message) override;

private:
    void post_messages(const auto& sent_to, const auto& received_from);

    MpiOptions options_;
    MPI_Comm communicator_ = MPI_COMM_NULL;
    int rank_ = 0;
    int size_ = 1;
    std::vector<int> gather_counts_;
    std::vector<int> gather_starts_;
    std::vector<MPI_Request> requests_;
};

}  // namespace poisson_gravity::detail
