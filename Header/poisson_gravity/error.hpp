#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <stdexcept>
#include <string>

namespace poisson_gravity {

enum class ErrorKind {
    invalid_argument,  // the caller's settings or data
    unavailable,       // no such GPU, no driver, or a build without CUDA
    out_of_memory,     // on the host or the device; the message gives the size needed
    runtime_failure,   // a CUDA call, a transform or a write failed
    not_converged,     // a solve reached its limit of cycles or iterations, or diverged
};

// What the library throws. The message is one line that names the cause.
class Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
    ErrorKind kind() const noexcept { return kind_; }

private:
    ErrorKind kind_;
};

}  // namespace poisson_gravity
#endif
