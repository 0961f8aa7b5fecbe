// Turns exceptions into the C interface's status and message.
#pragma once

#include <new>
#include <stdexcept>
#include <string_view>

#include "poisson_gravity/error.hpp"
#include "poisson_gravity/poisson_gravity.h"

namespace poisson_gravity::detail {

template <std::size_t Size>
void copy_text(char (&to)[Size], std::string_view text) {
    to[text.copy(to, Size - 1)] = '\0';
}

inline pg_status status_of(ErrorKind kind) {
    switch (kind) {
        case ErrorKind::invalid_argument: return PG_INVALID_ARGUMENT;
        case ErrorKind::unavailable: return PG_UNAVAILABLE;
        case ErrorKind::out_of_memory: return PG_OUT_OF_MEMORY;
        case ErrorKind::not_converged: return PG_NOT_CONVERGED;
        case ErrorKind::runtime_failure: break;
    }
    return PG_RUNTIME_FAILURE;
}

template <class Work>
pg_status guarded(pg_error* error, Work work) noexcept {
    const auto finish = [error](pg_status status, const char* message) {
        if (error) copy_text(error->message, message);
        return status;
    };
    try {
        work();
        return finish(PG_SUCCESS, "");
    } catch (const Error& failure) {
        return finish(status_of(failure.kind()), failure.what());
    } catch (const std::bad_alloc&) {
        return finish(PG_OUT_OF_MEMORY, "out of host memory");
    } catch (const std::length_error&) {
        return finish(PG_OUT_OF_MEMORY, "a count is too large for the host's memory");
    } catch (const std::exception& failure) {
        return finish(PG_RUNTIME_FAILURE, failure.what());
    }
}

}  // namespace poisson_gravity::detail
