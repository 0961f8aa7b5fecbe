#include "src/distributed/mpi_network.hpp"

#include <algorithm>
#include <climits>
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
    gather_counts_.resize(size_);
    gather_starts_.resize(size_);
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

void MpiNetwork::gather(std::byte* all, Cuts cuts) {
    // All ranks have the same cuts, so all throw or none does.
    require(cuts.back() <= INT_MAX, "the ranks would gather ", cuts.back(),
            " bytes; allowed: at most ", INT_MAX);
    for (int other = 0; other < size_; ++other) {
        gather_starts_[other] = int(cuts[other]);
        gather_counts_[other] = int(cuts[other + 1] - cuts[other]);
    }
    if (std::ranges::count(gather_counts_, gather_counts_[0]) == size_)
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, gather_counts_[0], MPI_BYTE, communicator_);
    else
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, gather_counts_.data(), gather_starts_.data(),
                       MPI_BYTE, communicator_);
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
    post_messages(
        [&](int other) { return std::span(from + sent[other], from + sent[other + 1]); },
        [&](int other) { return std::span(to + received[other], to + received[other + 1]); });
}

void MpiNetwork::start(std::span<const std::span<const std::byte>> sent,
                       std::span<const std::span<std::byte>> received) {
    post_messages([&](int other) { return sent[other]; },
                  [&](int other) { return received[other]; });
}

void MpiNetwork::post_messages(const auto& sent_to, const auto& received_from) {
    // Each rank begins with the next one, so that they do not all call on the same.
    const auto post = [&](auto operation, const auto& message_of) {
        for (int step = 1; step < size_; ++step) {
            const int other = (rank_ + step) % size_;
            const std::span message = message_of(other);
            for (std::size_t at = 0; at < message.size(); at += most_message_bytes)
                operation(&message[at], int(std::min(most_message_bytes, message.size() - at)),
                          MPI_BYTE, other, 0, communicator_, &requests_.emplace_back());
        }
    };
    post(MPI_Irecv, received_from);
    post(MPI_Isend, sent_to);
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
