#include "program/measure/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/cli/text.hpp"

namespace poisson_gravity::app {
namespace {

void check_list(Result& result, Check check, const PatchList& list, const char* fault) {
    if (list.count == 0) return;
    result.failures.push_back(
        {check, fmt::format("{} of {} patches {}: patch {}{}", format_count(list.count),
                            format_count(result.patches), fault, fmt::join(list.named(), ", "),
                            list.count > list.named().size() ? ", ..." : "")});
}

}  // namespace

void refuse_underflow(double potential_size, Precision precision) {
    if (precision == Precision::float32 && potential_size > 0 &&
        potential_size < std::numeric_limits<float>::min())
        refuse(
            fmt::format("the potential would be about {} in size, which underflows in single "
                        "precision; use --precision double, or other units",
                        format_error(potential_size)));
}

void check_bound(Result& result, Check check, const std::string& what, double error, double bound) {
    if (error <= bound) return;
    result.failures.push_back({check,
                               fmt::format("{} is {}, above the bound of {}", what,
                                           format_error(error), format_error(bound)),
                               error / bound});
}

bool check_patches(Result& result) {
    check_list(result, Check::convergence, result.unconverged, "did not converge");
    check_list(result, Check::finiteness, result.non_finite, "gave a result that is not finite");
    check_list(result, Check::convergence, result.imprecise,
               "need --precision double or --scheme composite for their force");
    return result.unconverged.count + result.non_finite.count == 0;
}

void check_same_bits(Result& result, bool same) {
    if (same) return;
    result.failures.push_back(
        {Check::repeatability, "the timed runs did not all give the same bits"});
}

}  // namespace poisson_gravity::app
