// Checks a submission to a HierarchyPlan. A bad one throws Error (invalid_argument).
#pragma once

#include <vector>

#include "detail/array_span.hpp"
#include "detail/methods/submission.hpp"

namespace poisson_gravity::detail {

template <class Real>
class SubmissionCheck {
public:
    // The hierarchy's domain is valid.
    SubmissionCheck(const Hierarchy& hierarchy, const HierarchyConfig& config);

    const GravityFaces& faces() const { return faces_; }

    // Before a Submission is made of them.
    void validate_settings(const HierarchyFields<Real>& fields, const BoxCover& cover) const;

    // Each must be there if it is needed, and where the plan was told. One that is written may
    // overlap no other. It numbers the job's views.
    void validate_arrays(Submission<Real>& job);

private:
    void validate_flat_arrays(const Submission<Real>& job, std::span<const ArraySpan> grids) const;
    void validate_views(const Submission<Real>& job);

    HierarchyConfig config_;
    GravityFaces faces_;
    std::array<std::size_t, 6> face_cells_{};

    // The views that last passed, since checking them takes longer than a small solve.
    std::vector<BoxFields<Real>> valid_views_;
    Word valid_use_ = 0;
    std::size_t changes_of_views_ = 0;
    std::vector<ArraySpan> view_spans_;
};

}  // namespace poisson_gravity::detail
