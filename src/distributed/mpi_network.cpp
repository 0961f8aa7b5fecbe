#include "src/distributed/mpi_network.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "detail/require.hpp"
#include "src/distributed/cuda_support.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr std::size_t most_message_bytes = std::size_t{1} << 30;  // MPI counts in an int

}  // namespace

bool mpi_is_running() {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started != 0 && ended == 0;
}

MpiNetwork::MpiNetwork(MPI_Comm communicator, const MpiOptions& options) : options_(options) {
    require(mpi_is_running(), "a distributed plan is made between MPI_Init and MPI_Finalize");
    require(communicator != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    MPI_Comm_test_inter(communicator, &joins_two_groups);
    require(joins_two_groups == 0, "the communicator is an intercommunicator");
    MPI_Comm_rank(communicator, &rank_);
    MPI_Comm_size(communicator, &size_);
    counts_.resize(size_);
    starts_.resize(size_);
    requests_.reserve(2 * std::size_t(size_));
    MPI_Comm_dup(communicator, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
}

MpiNetwork::~MpiNetwork() {
    if (mpi_is_running()) MPI_Comm_free(&communicator_);
}

bool MpiNetwork::takes_device_memory() const {
    return options_.cuda_aware ? *options_.cuda_aware : mpi_confirms_cuda_support();
}

// The corners of max_hierarchy_patches are the most that is gathered, and an int counts their
// bytes.
void MpiNetwork::gather(std::byte* all, Cuts cuts) {
    for (int other = 0; other < size_; ++other) {
        starts_[other] = int(cuts[other]);
        counts_[other] = int(cuts[other + 1] - cuts[other]);
    }
    if (std::ranges::count(counts_, counts_[0]) == size_)
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, counts_[0], MPI_BYTE, communicator_);
    else
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, counts_.data(), starts_.data(), MPI_BYTE,
                       communicator_);
}

void MpiNetwork::reduce(std::span<Word> words, Reduction reduction) {
    MPI_Allreduce(MPI_IN_PLACE, words.data(), int(words.size()), MPI_UNSIGNED_LONG_LONG,
                  reduction == Reduction::sum ? MPI_SUM : MPI_MAX, communicator_);
}

void MpiNetwork::transpose(std::span<Word> one_for_each_rank) {
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UNSIGNED_LONG_LONG, one_for_each_rank.data(), 1,
                 MPI_UNSIGNED_LONG_LONG, communicator_);
}

void MpiNetwork::start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) {
    // Each rank begins with the next one, so that they do not all call on the same.
    const auto post = [&](auto operation, auto* bytes, Cuts cuts) {
        for (int step = 1; step < size_; ++step) {
            const int other = (rank_ + step) % size_;
            for (std::size_t at = cuts[other]; at < cuts[other + 1]; at += most_message_bytes)
                operation(bytes + at, int(std::min(most_message_bytes, cuts[other + 1] - at)),
                          MPI_BYTE, other, 0, communicator_, &requests_.emplace_back());
        }
    };
    post(MPI_Irecv, to, received);
    post(MPI_Isend, from, sent);
}

void MpiNetwork::finish() {
    MPI_Waitall(int(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
}

// An error handler's message does not reach the user with every launcher.
void MpiNetwork::end_job(const std::string& message) {
    std::fprintf(stderr, "PoissonGravity: %s\n", message.c_str());
    MPI_Abort(communicator_, 3);  // as the program ends when the machine fails it
    std::abort();
}

}  // namespace poisson_gravity::detail
