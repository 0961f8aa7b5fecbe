#include "mpi/mpi_communicator.hpp"

namespace poisson_gravity::app {

using detail::Reduction;
using detail::Word;

MpiSession::MpiSession(int& argc, char**& argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
}

MpiSession::~MpiSession() {
    // A launcher ends the job at the first non-zero exit, so none leaves before rank 0 has printed.
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

MpiCommunicator::MpiCommunicator() : world_(MPI_COMM_WORLD, {}) {
    MPI_Comm sharing_memory = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world_.rank(), MPI_INFO_NULL,
                        &sharing_memory);
    detail::MpiNetwork node(sharing_memory, {});
    MPI_Comm_free(&sharing_memory);
    rank_in_node_ = node.rank();
    ranks_in_node_ = node.size();
    Word first_rank = node.rank() == 0 ? world_.rank() : 0;
    node.reduce({&first_rank, 1}, Reduction::sum);
    node_ = int(first_rank);
}

Failure MpiCommunicator::fail(const Failure& own) const {
    // The lowest rank that has failed has the largest word, and so tells its exit code.
    constexpr Word exit_codes = 256;
    Word first = own.exit_code != 0 ? (size() - rank()) * exit_codes + own.exit_code : 0;
    world_.reduce({&first, 1}, Reduction::largest);
    if (first == 0) return {};
    const int culprit = size() - int(first / exit_codes);
    const std::string message = allgatherv(culprit == rank() ? own.message : "", [] {})[culprit];
    return {int(first % exit_codes),
            culprit == 0 ? message : "rank " + std::to_string(culprit) + ": " + message};
}

void MpiCommunicator::meet() const {
    if (Failure failure = fail({}); failure.exit_code != 0) throw std::move(failure);
}

std::vector<std::string> MpiCommunicator::allgatherv(const std::string& own,
                                                     const std::function<void()>& ready) const {
    std::vector<Word> lengths(size());
    lengths[rank()] = own.size();
    ready();
    world_.reduce(lengths, Reduction::sum);
    std::vector<std::size_t> cuts{0};
    for (const Word length : lengths) cuts.push_back(cuts.back() + length);
    std::string joined(cuts.back(), '\0');
    own.copy(&joined[cuts[rank()]], own.size());
    if (!joined.empty()) {
        ready();
        world_.gather(std::as_writable_bytes(std::span(joined)).data(), cuts);
    }
    std::vector<std::string> all;
    all.reserve(size());
    for (int other = 0; other < size(); ++other)
        all.emplace_back(joined, cuts[other], lengths[other]);
    return all;
}

std::vector<std::string> MpiCommunicator::gather_bytes(const std::string& own) const {
    return allgatherv(own, [this] { meet(); });
}

void MpiCommunicator::transpose(std::span<std::size_t> counts) const {
    std::vector<Word> words(counts.begin(), counts.end());
    meet();
    world_.transpose(words);
    std::ranges::copy(words, counts.begin());
}

void MpiCommunicator::deliver(std::span<const std::span<const std::byte>> from,
                              std::span<const std::span<std::byte>> to) const {
    meet();
    world_.start(from, to);
    world_.finish();
}

template <class Real>
HierarchyPlan<Real> MpiCommunicator::shared_plan(const Hierarchy& own,
                                                 const HierarchyConfig& config,
                                                 std::optional<bool> cuda_aware) const {
    if (size() == 1) return {own, config};
    meet();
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
