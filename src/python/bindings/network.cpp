#include "src/python/bindings/network.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <cstdlib>

namespace poisson_gravity::python {
namespace {

namespace nb = nanobind;
using detail::Cuts;
using detail::Word;

std::uintptr_t for_python(const void* memory) { return reinterpret_cast<std::uintptr_t>(memory); }
std::vector<std::size_t> for_python(Cuts cuts) { return {cuts.begin(), cuts.end()}; }

class PythonNetwork final : public detail::Network {
public:
    explicit PythonNetwork(nb::handle object)
        : object_(object),
          rank_(nb::cast<int>(object.attr("rank"))),
          size_(nb::cast<int>(object.attr("size"))),
          takes_device_memory_(nb::cast<bool>(object.attr("takes_device_memory"))) {}

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    bool takes_device_memory() const override { return takes_device_memory_; }

    void gather(std::byte* all, Cuts cuts) override {
        call("gather", for_python(all), for_python(cuts));
    }
    void reduce(std::span<Word> words, detail::Reduction reduction) override {
        call("reduce", for_python(words.data()), words.size(), reduction == detail::Reduction::sum);
    }
    void transpose(std::span<Word> words) override { call("transpose", for_python(words.data())); }
    void start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) override {
        call("start", for_python(from), for_python(sent), for_python(to), for_python(received));
    }
    void finish() override { call("finish"); }

    [[noreturn]] void end_job(const std::string& message) override {
        const nb::gil_scoped_acquire held;
        object_.attr("end_job")(message);
        std::abort();
    }

private:
    // After an exception, even a KeyboardInterrupt, the others would wait for this rank for ever.
    template <class... Values>
    void call(const char* method, const Values&... values) {
        const nb::gil_scoped_acquire held;
        try {
            object_.attr(method)(values...);
        } catch (const nb::python_error& error) {
            end_job("rank " + std::to_string(rank_) + ": " + error.what());
        }
    }

    nb::handle object_;
    int rank_;
    int size_;
    bool takes_device_memory_;
};

}  // namespace

std::unique_ptr<detail::Network> network_through(nb::handle object) {
    return std::make_unique<PythonNetwork>(object);
}

}  // namespace poisson_gravity::python
