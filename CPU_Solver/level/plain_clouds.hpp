// A chunk's plain clouds in the order that suits a CPU: it finds the shares of several at once, one
// in each lane, and then visits their cells. It is compiled for each instruction set.
#pragma once

#include <algorithm>

#include "CPU_Solver/level/one_thread.hpp"
#include "detail/passes/composite/deposit.hpp"
#include "detail/passes/composite/sampling.hpp"

namespace poisson_gravity::cpu {

inline constexpr int clouds_at_once = 16;

template <class Value>
using OfClouds = std::array<Value, clouds_at_once>;

// Spare lanes repeat the last cloud.
template <Deposit deposit>
struct CloudBatch {
    static constexpr int width = deposit == Deposit::tsc ? 3 : 2;
    using Shares = detail::PlainCloud::Shares<width>;

    PG_INLINE CloudBatch(const detail::Clouds& clouds, detail::BlockTree::Node leaf,
                         const detail::SortedParticle* particles, int count) {
        std::array<OfClouds<double>, 3> positions;
        for (int lane = 0; lane < clouds_at_once; ++lane) {
            const detail::SortedParticle& particle = particles[std::min(lane, count - 1)];
            for (int axis = 0; axis < 3; ++axis) positions[axis][lane] = particle.values[axis];
            masses[lane] = mass_of(particle);
        }
        // As a constant, it leaves the next loop no branch.
        if (clouds.deposit != deposit) __builtin_unreachable();
        for (int lane = 0; lane < clouds_at_once; ++lane) {
            const detail::Vector3 at{positions[0][lane], positions[1][lane], positions[2][lane]};
            const Shares shares(detail::PlainCloud(cloud_on(clouds, {leaf, at}, leaf.level)));
            starts[lane] = shares.start;
            PG_UNROLL_ANYWHERE
            for (int share = 0; share < 3 * width; ++share)
                weights[share][lane] = shares.along[share / width][share % width];
        }
    }

    PG_INLINE Shares operator[](int lane) const {
        Shares shares;
        shares.start = int(starts[lane]);
        PG_UNROLL_ANYWHERE
        for (int share = 0; share < 3 * width; ++share)
            shares.along[share / width][share % width] = weights[share][lane];
        return shares;
    }

    alignas(64) std::array<OfClouds<double>, 3 * width> weights;
    OfClouds<double> masses;
    OfClouds<std::int64_t> starts;
};

// Calls use(batch, particles, count).
template <class Use>
PG_INLINE void for_each_batch(const detail::Clouds& clouds, const detail::SortedParticles& sorted,
                              const detail::ParticleChunk& chunk, const Use& use) {
    const detail::BlockTree::Node leaf = sorted.blocks[chunk.block].node();
    for (int first = 0; first < chunk.count; first += clouds_at_once) {
        detail::SortedParticle* particles = sorted.particles + chunk.first + first;
        const int count = std::min(clouds_at_once, chunk.count - first);
        if (clouds.deposit == Deposit::tsc)
            use(CloudBatch<Deposit::tsc>(clouds, leaf, particles, count), particles, count);
        else if (clouds.deposit == Deposit::cic)
            use(CloudBatch<Deposit::cic>(clouds, leaf, particles, count), particles, count);
        else
            use(CloudBatch<Deposit::ngp>(clouds, leaf, particles, count), particles, count);
    }
}

template <class Batch>
PG_INLINE void add_batch(const Batch& batch, int count, double unit, double radix,
                         detail::MassSum* cube) {
    alignas(64) std::array<OfClouds<detail::MassSum>, cubed(Batch::width)> parts;
    for (int lane = 0; lane < clouds_at_once; ++lane) {
        const detail::ExactShares mass{batch.masses[lane] / unit, radix};
        int part = 0;
        batch[lane].for_each([&](int, double weight) PG_INLINED {
            const auto [high, low] = mass.of(weight);
            parts[part][lane].high = high;
            parts[part++][lane].low = low;
        });
    }
    for (int lane = 0; lane < count; ++lane) {
        int part = 0;
        batch[lane].for_each([&](int index, double)
                                 PG_INLINED { cube[index] += parts[part++][lane]; });
    }
}

template <int bytes>
[[gnu::flatten]] void deposit_plain_clouds(const detail::DepositPlainClouds& pass, std::size_t item,
                                           std::size_t /* items */) {
    alignas(64) detail::DepositPlainClouds::Shared sums;
    const OneThread<bytes> team;
    pass.deposit(team, sums, item, [&](const detail::ParticleChunk& chunk, const auto& block) {
        const double unit = *pass.largest_mass;
        if (!std::isfinite(unit) || unit == 0) return;
        for_each_batch(pass.clouds, pass.sorted, chunk,
                       [&](const auto& batch, const auto*, int count) PG_INLINED {
                           add_batch(batch, count, unit, pass.radix, sums.cube.data());
                       });
        if (block.under_rims.bits == 0) return;
        pass.share(team, chunk, [&](const detail::Vector3& position, double mass) {
            const detail::PlainCloud cloud(
                cloud_on(pass.clouds, {block.node(), position}, block.level));
            pass.add_to_finer_rims(block, cloud, position, mass);
        });
    });
}

template <int bytes, class Real>
[[gnu::flatten]] void sample_plain_clouds(const detail::SamplePlainClouds<Real>& pass,
                                          std::size_t item, std::size_t /* items */) {
    const detail::ParticleChunk chunk = pass.sorted.chunk(detail::CloudKind::plain, item);
    if (chunk.count == 0) return;
    alignas(64) typename detail::SamplePlainClouds<Real>::Shared cube;
    pass.load(OneThread<bytes>{}, cube, chunk, pass.sorted.blocks[chunk.block]);
    const auto sample_at = [&](int index)
                               PG_INLINED { return std::bit_cast<detail::Sample>(cube[index]); };
    for_each_batch(pass.clouds, pass.sorted, chunk,
                   [&](const auto& batch, detail::SortedParticle* particles, int count) PG_INLINED {
                       for (int lane = 0; lane < count; ++lane)
                           particles[lane] =
                               std::bit_cast<detail::SortedParticle>(batch[lane].weigh(sample_at));
                   });
}

}  // namespace poisson_gravity::cpu
