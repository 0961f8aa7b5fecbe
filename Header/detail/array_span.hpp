#pragma once

#include <cstddef>
#include <ostream>

namespace poisson_gravity::detail {

// The memory of one of the caller's arrays.
struct ArraySpan {
    enum Use { input, output };

    const char* name = "";
    int index = -1;           // in a list of arrays of that name, if it is in one
    std::ptrdiff_t box = -1;  // whose view it is, if it is one
    const std::byte* first = nullptr;
    std::size_t bytes = 0;  // 0 if it is absent
    Use use = input;

    ArraySpan() = default;
    template <class T>
    ArraySpan(const char* name, const T* values, std::size_t count, Use use, int index = -1)
        : name(name),
          index(index),
          first(reinterpret_cast<const std::byte*>(values)),
          bytes(values != nullptr ? count * sizeof(T) : 0),
          use(use) {}

    friend std::ostream& operator<<(std::ostream& out, const ArraySpan& array) {
        if (array.box >= 0) out << "boxes[" << array.box << "].";
        return array.index < 0 ? out << array.name : out << array.name << '[' << array.index << ']';
    }
};

}  // namespace poisson_gravity::detail
