#include "CPU_Solver/team/team_copy.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <exception>

#include "CPU_Solver/team/team.hpp"

namespace poisson_gravity::cpu {
namespace {

using Copies = std::span<const detail::HostCopy>;

constexpr std::size_t piece_bytes = 16 << 10;
constexpr std::size_t least_shared_bytes = 128 << 10;  // one thread copies less while a team wakes

// A GPU is slow to read what lies modified in the CPU's caches: plain stores cost a third.
void copy_past_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
    std::size_t done = 0;
#ifdef __SSE2__
    constexpr std::size_t step = sizeof(__m128i);
    done = std::min<std::size_t>(bytes, -std::uintptr_t(to) % step);
    std::memcpy(to, from, done);
#pragma GCC unroll 4
    for (; done + step <= bytes; done += step)
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
    _mm_sfence();
#endif
    std::memcpy(to + done, from + done, bytes - done);
}

void copy_piece(const detail::HostCopy& copy, std::size_t first, std::size_t most_bytes) {
    copy_past_caches(static_cast<std::byte*>(copy.to) + first,
                     static_cast<const std::byte*>(copy.from) + first,
                     std::min(most_bytes, copy.bytes - first));
}

void copy_in_team(int threads, Copies copies, const std::function<void()>& meanwhile) {
    std::exception_ptr failure;
#pragma omp parallel num_threads(threads)
    {
        try {
            if (omp_get_thread_num() == 0) meanwhile();
        } catch (...) {
            failure = std::current_exception();
        }
        for (const detail::HostCopy& copy : copies) {
#pragma omp for schedule(dynamic) nowait
            for (std::size_t first = 0; first < copy.bytes; first += piece_bytes)
                copy_piece(copy, first, piece_bytes);
        }
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace

detail::CopyOnHost team_copy(const Execution& execution) {
    // A team that starts allocates, and a solve may not.
    if (execution.memory == Memory::host) with_team(thread_count(execution), [] {});
    return
        [threads = thread_count(execution)](Copies copies, const std::function<void()>& meanwhile) {
            const auto is_large = [](const auto& copy) { return copy.bytes >= least_shared_bytes; };
            if (threads > 1 && std::ranges::any_of(copies, is_large))
                return with_team(threads, [&] { copy_in_team(threads, copies, meanwhile); });
            meanwhile();
            for (const detail::HostCopy& copy : copies) copy_piece(copy, 0, copy.bytes);
        };
}

}  // namespace poisson_gravity::cpu
