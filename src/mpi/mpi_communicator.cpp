#include "mpi/mpi_communicator.hpp"

#include <mpi.h>

#include "poisson_gravity/mpi.hpp"

namespace poisson_gravity::app {

MpiCommunicator::MpiCommunicator(int& argc, char**& argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_in_node_);
    MPI_Comm_size(node, &ranks_in_node_);
    MPI_Allreduce(&rank_, &node_, 1, MPI_INT, MPI_MIN, node);
    MPI_Comm_free(&node);
}

MpiCommunicator::~MpiCommunicator() {
    // A launcher ends the job at the first non-zero exit, so none leaves before rank 0 has printed.
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

MpiCommunicator::Meeting MpiCommunicator::meet(int exit_code, const std::string& own) const {
    struct Word {
        int exit_code;
        int length;
    };
    std::vector<Word> words(size_, {exit_code, static_cast<int>(own.size())});
    Meeting meeting{std::vector<int>(size_), {}};
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, words.data(), sizeof(Word), MPI_BYTE, MPI_COMM_WORLD);
    std::ranges::transform(words, meeting.lengths.begin(), &Word::length);

    const auto failed = std::ranges::find_if(words, [](Word word) { return word.exit_code != 0; });
    if (failed == words.end()) return meeting;
    const auto culprit = static_cast<int>(failed - words.begin());
    std::string message = culprit == rank_ ? own : std::string(failed->length, '\0');
    MPI_Bcast(message.data(), failed->length, MPI_CHAR, culprit, MPI_COMM_WORLD);
    meeting.failure = {failed->exit_code,
                       culprit == 0 ? message : "rank " + std::to_string(culprit) + ": " + message};
    return meeting;
}

std::vector<int> MpiCommunicator::meet_or_throw(const std::string& own) const {
    Meeting meeting = meet(0, own);
    if (meeting.failure.exit_code != 0) throw Failure(meeting.failure);
    return std::move(meeting.lengths);
}

Failure MpiCommunicator::fail(const Failure& own) const {
    return meet(own.exit_code, own.message).failure;
}

std::vector<std::string> MpiCommunicator::gather_bytes(const std::string& own) const {
    const std::vector<int> lengths = meet_or_throw(own);
    std::vector<int> starts{0};
    for (const int length : lengths) starts.push_back(starts.back() + length);
    std::string joined(starts.back(), '\0');
    if (!joined.empty()) {
        meet_or_throw();
        MPI_Allgatherv(own.data(), lengths[rank_], MPI_CHAR, joined.data(), lengths.data(),
                       starts.data(), MPI_CHAR, MPI_COMM_WORLD);
    }
    std::vector<std::string> all;
    all.reserve(size_);
    for (int rank = 0; rank < size_; ++rank) all.emplace_back(joined, starts[rank], lengths[rank]);
    return all;
}

void MpiCommunicator::transpose(std::span<std::size_t> counts) const {
    meet_or_throw();
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_BYTE, counts.data(), sizeof(std::size_t), MPI_BYTE,
                 MPI_COMM_WORLD);
}

void MpiCommunicator::deliver(std::span<const std::span<const std::byte>> from,
                              std::span<const std::span<std::byte>> to) const {
    constexpr std::size_t most_bytes = std::size_t{1} << 30;  // MPI counts in an int
    std::size_t most_messages = 0;
    for (int other = 0; other < size_; ++other)
        most_messages += 2 + (from[other].size() + to[other].size()) / most_bytes;
    std::vector<MPI_Request> requests;
    requests.reserve(most_messages);
    const auto post = [&](auto operation, auto parcels) {
        for (int other = 0; other < size_; ++other)
            for (std::size_t at = 0; at < parcels[other].size(); at += most_bytes)
                operation(&parcels[other][at],
                          static_cast<int>(std::min(most_bytes, parcels[other].size() - at)),
                          MPI_BYTE, other, 0, MPI_COMM_WORLD, &requests.emplace_back());
    };
    meet_or_throw();
    post(MPI_Irecv, to);
    post(MPI_Isend, from);
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

template <class Real>
HierarchyPlan<Real> MpiCommunicator::shared_plan(const Hierarchy& own,
                                                 const HierarchyConfig& config,
                                                 std::optional<bool> cuda_aware) const {
    if (size_ == 1) return {own, config};
    meet_or_throw();
    return distributed_plan<Real>(MPI_COMM_WORLD, own, config, {.cuda_aware = cuda_aware});
}

HierarchyPlan<float> MpiCommunicator::make_plan(const Hierarchy& own, const HierarchyConfig& config,
                                                std::optional<bool> cuda_aware,
                                                float /*precision*/) const {
    return shared_plan<float>(own, config, cuda_aware);
}

HierarchyPlan<double> MpiCommunicator::make_plan(const Hierarchy& own,
                                                 const HierarchyConfig& config,
                                                 std::optional<bool> cuda_aware,
                                                 double /*precision*/) const {
    return shared_plan<double>(own, config, cuda_aware);
}

}  // namespace poisson_gravity::app
