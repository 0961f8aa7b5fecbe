#include "GPU_API/runtime/nccl.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "GPU_API/runtime/capture.hpp"
#include "detail/ranks/choose_nccl.hpp"

namespace poisson_gravity::gpu {
namespace {

using detail::NcclCalls;

// A copy that the process has loaded already, such as PyTorch's, is taken first.
std::optional<NcclCalls> open_nccl() {
    void* library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    bool has_all = library != nullptr;
    const auto find = [&]<class Function>(Function& function, const char* name) {
        if (has_all) function = reinterpret_cast<Function>(dlsym(library, name));
        has_all = has_all && function != nullptr;
    };
    NcclCalls calls{};
    find(calls.get_unique_id, "ncclGetUniqueId");
    find(calls.init_rank, "ncclCommInitRank");
    find(calls.destroy, "ncclCommDestroy");
    find(calls.get_async_error, "ncclCommGetAsyncError");
    find(calls.get_error_string, "ncclGetErrorString");
    find(calls.group_start, "ncclGroupStart");
    find(calls.group_end, "ncclGroupEnd");
    find(calls.send, "ncclSend");
    find(calls.receive, "ncclRecv");
    find(calls.all_reduce, "ncclAllReduce");
    find(calls.all_gather, "ncclAllGather");
    return has_all ? std::optional(calls) : std::nullopt;
}

const NcclCalls* installed_nccl() {
    static const std::optional<NcclCalls> calls = open_nccl();
    return calls ? &*calls : nullptr;
}

// As NCCL tells GPUs apart. The instances of one count as the same.
detail::Word host_and_bus(int device) {
    std::array<char, 256> host{}, bus{};
    gethostname(host.data(), host.size() - 1);
    check(cudaDeviceGetPCIBusId(bus.data(), bus.size(), device), "tell a GPU's address");
    return std::hash<std::string>()(std::string(host.data()) + ' ' + bus.data());
}

class EventMark final : public detail::StreamMark {
public:
    explicit EventMark(int device) : device_(device) {}

    void set(NcclCalls::Stream stream) override {
        event_.record(static_cast<cudaStream_t>(stream));
    }

    // The query would spoil another thread's capture. A GPU that has failed tells its own rank.
    bool has_passed() const noexcept override {
        const RelaxedCapture relaxed;
        try {
            const DeviceScope scope(device_);
            return event_.has_passed();
        } catch (const Error&) {
            return true;
        }
    }

private:
    int device_;
    Event event_;
};

}  // namespace

detail::NcclLink* nccl_of(detail::Ranks& ranks, int device) {
    if (!ranks.nccl)
        ranks.nccl = detail::choose_nccl(
            ranks, {host_and_bus(device), installed_nccl, std::make_unique<EventMark>(device)});
    return ranks.nccl->get();
}

}  // namespace poisson_gravity::gpu
