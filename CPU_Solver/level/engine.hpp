// Runs a method's passes with OpenMP.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "CPU_Solver/team/team.hpp"

namespace poisson_gravity::cpu {

class Engine {
public:
    static constexpr int lanes = 1;

    explicit Engine(const Execution& execution) : threads_(thread_count(execution)) {}

    int threads() const { return threads_; }

    template <class Pass>
    void run(const Pass pass, std::size_t items) const {
        if (items == 0) return;
#pragma omp parallel for num_threads(threads_) firstprivate(pass)
        for (std::size_t item = 0; item < items; ++item) run_item(pass, item);
    }

    template <class Pass>
    void fold(const Pass pass, std::size_t items) const {
        if (items == 0) return;
#pragma omp parallel for num_threads(threads_) firstprivate(pass) schedule(static, 16)
        for (std::size_t item = 0; item < items; ++item) fold_item(pass, item);
    }

    template <class T>
    void clear(T* array, std::size_t count, int byte = 0) const {
        constexpr std::size_t block = 1 << 16;
#pragma omp parallel for num_threads(threads_) if (count > block)
        for (std::size_t first = 0; first < count; first += block)
            std::memset(static_cast<void*>(array + first), byte,
                        std::min(block, count - first) * sizeof(T));
    }

    template <class T>
    void write(T* to, const T* from, std::size_t count) const {
        std::copy_n(from, count, to);
    }
    template <class T>
    void read(T* to, const T* from, std::size_t count) const {
        std::copy_n(from, count, to);
    }
    void synchronize() const {}

protected:
    // Flattened, since a pass is made of lambdas whose arguments are constants only once inlined.
    template <class Pass>
    [[gnu::flatten]] static void run_item(const Pass& pass, std::size_t item) {
        for (int part = 0; part < Pass::parts; ++part) pass(item, part);
    }

    template <class Pass>
    [[gnu::flatten]] static void fold_item(const Pass& pass, std::size_t item) {
        typename Pass::Value value;
        for (int part = 0; part < pass.parts(item); ++part) value.merge(pass(item, part));
        pass.finish(item, value);
    }

private:
    int threads_;
};

}  // namespace poisson_gravity::cpu
