#include "CPU_Solver/level/polish_block.hpp"

namespace poisson_gravity::cpu {
namespace {

struct OneThread {
    static constexpr bool rows_are_contiguous = true;

    template <class Row, int Count>
    struct Rows {
        template <class Visit>
        PG_INLINE void each(const Visit& visit) {
            for (int number = 0; number < Count; ++number) visit(rows[number], number);
        }

        std::array<Row, Count> rows;
    };

    template <class Visit>
    PG_INLINE void share(int count, const Visit& visit) const {
        for (int index = 0; index < count; ++index) visit(index);
    }

    void sync() const {}
};

}  // namespace

template <class Real, int Halo>
[[gnu::flatten]] void polish_block(const detail::PolishBlock<Real, Halo>& pass, std::size_t item) {
    typename detail::PolishBlock<Real, Halo>::template Tile<OneThread> tile;
    pass.run(OneThread{}, tile, item);
}

template void polish_block(const detail::PolishBlock<float, detail::gas_tile.halo>&, std::size_t);
template void polish_block(const detail::PolishBlock<double, detail::gas_tile.halo>&, std::size_t);
template void polish_block(const detail::PolishBlock<float, detail::particle_tile.halo>&,
                           std::size_t);
template void polish_block(const detail::PolishBlock<double, detail::particle_tile.halo>&,
                           std::size_t);

}  // namespace poisson_gravity::cpu
