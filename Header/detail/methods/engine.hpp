// A method is an order of passes, and stands once. An engine is a backend's way of running them.
#pragma once

#include <cstddef>

#include "detail/mesh/block_tree.hpp"

namespace poisson_gravity::detail {

// A pass is called as pass(item, part) for each part below Pass::parts, in any order: by OpenMP
// loops on the CPU, and by one thread each on the GPU. Passes follow one another in order.
//
// clear(array, count, byte) fills an array; write() and read() copy from and to the host, which
// waits for the latter, and for all passes in synchronize(). receive(level) precedes the first use
// of the input on one of the caller's levels, and deliver(level) follows its last output.
// compute(work) calls work() and times it. messages() is null unless the plan is distributed, and
// `lanes` is how many parts should share a short run of values.
//
// Messages have a branch of their own, which a GPU runs beside the passes. branch_off(work) starts
// it after those so far. rejoin(work) goes on with it, and later passes follow it.
//
// run_teams(pass, items) calls pass.run(team, shared, item), for a pass whose parts work together
// in a Pass::Shared. A team is one thread of the CPU, or Pass::threads of a GPU with
// Pass::registers each. It has:
//   share(count, visit)              visit(index) for each index, in any order
//   each_spot<Spots>(visit)          visit(spot), likewise; on a GPU, a spot keeps its thread
//   each_cell<Spots, Depth>(visit)   visit(spot, k), likewise; on a CPU, spots are a vector's
//   lanes.
//                                    Two more numbers leave out so many of each at either end
//   Columns<T, Spots, Depth>         a value for each (spot, k), which is private to that spot
//   recall(shared, own)              the nearer of two equal values, in Pass::Shared and in Columns
//   sync()                           orders what was written before what is read after
//   add(sum, value)                  for an integer in Pass::Shared that several parts add to; or
//                                    for a float in a field, without waiting for it
//   parity()                         0 or 1. Threads that take a value's halves in different orders
//                                    meet in fewer banks of shared memory
//   around_block(visit)              visit(direction, each) for a block and the layer around it;
//                                    each(use) calls use(cell) for cells in the block that way
//   Exclusive(array)                 while it lives, its add(sum, value) may add to that array, as
//                                    other teams do
template <class E, class Pass>
concept RunsPass = requires(E& engine, const Pass& pass, double* array, std::size_t count,
                            int level, void (*work)()) {
    engine.run(pass, count);
    engine.clear(array, count);
    engine.write(array, array, count);
    engine.read(array, array, count);
    engine.synchronize();
    engine.receive(level);
    engine.deliver(level);
    engine.compute(work);
    engine.messages();
    E::lanes;
};

}  // namespace poisson_gravity::detail
