// Whether NCCL carries a plan's messages. That depends on the machine rather than on the program,
// so the environment decides, as it does for NCCL's own settings.
#pragma once

#include <cmath>
#include <cstdlib>
#include <set>

#include "detail/ranks/nccl_link.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

enum class NcclWish { if_possible, never, required };

inline NcclWish wish_for_nccl() {
    const char* given = std::getenv("POISSON_GRAVITY_NCCL");
    const std::string_view text = given != nullptr ? given : "";
    require(text.empty() || text == "0" || text == "1", "POISSON_GRAVITY_NCCL is \"", text,
            "\"; allowed: 0, 1 or nothing");
    return text.empty()  ? NcclWish::if_possible
           : text == "0" ? NcclWish::never
                         : NcclWish::required;
}

inline NcclLink::Seconds patience_with_nccl() {
    const char* given = std::getenv("POISSON_GRAVITY_TIMEOUT");
    if (given == nullptr || *given == '\0') return std::chrono::minutes(10);
    char* end = nullptr;
    const double seconds = std::strtod(given, &end);
    require(*end == '\0' && seconds > 0, "POISSON_GRAVITY_TIMEOUT is \"", given,
            "\"; allowed: a positive number of seconds");
    return NcclLink::Seconds(seconds);
}

// What a rank has to offer.
struct NcclOffer {
    Word gpu;                    // equal on ranks that share one
    const NcclCalls* (*load)();  // returns null if there is no NCCL
    std::unique_ptr<StreamMark> mark;
};

// With all ranks. It returns null if the network is to carry the messages.
inline std::shared_ptr<NcclLink> choose_nccl(Ranks& ranks, NcclOffer offer) {
    const NcclWish wish = wish_for_nccl();
    const NcclLink::Seconds patience = patience_with_nccl();
    const auto without = [&](const char* because) -> std::shared_ptr<NcclLink> {
        if (wish != NcclWish::required) return nullptr;
        fail(ErrorKind::unavailable, "POISSON_GRAVITY_NCCL is 1, but ", because);
    };
    const std::vector all = ranks.gather(std::array{Word(wish), offer.gpu});
    require(Word(wish) == all[0][0], "this rank and rank 0 differ in POISSON_GRAVITY_NCCL");
    ranks.agree();
    if (wish == NcclWish::never || (ranks.size() == 1 && wish == NcclWish::if_possible))
        return nullptr;
    const NcclCalls* stand_in = ranks.network().stand_in_for_nccl();
    if (stand_in == nullptr && std::set(all.begin(), all.end()).size() < all.size())
        return without("NCCL takes no two ranks on one GPU");

    const NcclCalls* calls = stand_in != nullptr ? stand_in : offer.load();
    std::array<Word, sizeof(NcclCalls::UniqueId) / sizeof(Word)> id{};
    const bool lacks =
        calls == nullptr ||
        (ranks.rank() == 0 &&
         calls->get_unique_id(reinterpret_cast<NcclCalls::UniqueId*>(&id)) != NcclCalls::success);
    Sums own{};
    std::ranges::copy(id, own.begin());
    own.back() = lacks;
    const Sums sums = ranks.sum(own);
    if (sums.back() > 0)
        return without("some rank has no libnccl.so.2 that starts, of 2.7 or later");
    std::copy_n(sums.begin(), id.size(), id.begin());

    const auto link = std::make_shared<NcclLink>(*calls, ranks.rank(), ranks.size(), patience,
                                                 std::move(offer.mark));
    ranks.agree();
    bool has_failed = false;
    try {
        link->connect(std::bit_cast<NcclCalls::UniqueId>(id));
    } catch (const Error&) {
        if (wish == NcclWish::required) throw;
        has_failed = true;
    }
    return ranks.sum(std::size_t{has_failed}) == 0 ? link : nullptr;
}

}  // namespace poisson_gravity::detail
