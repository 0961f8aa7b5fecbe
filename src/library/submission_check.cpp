#include "src/library/submission_check.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "detail/arithmetic.hpp"
#include "detail/device_calls.hpp"
#include "src/library/arrays.hpp"
#include "src/library/fingerprint.hpp"
#include "src/library/footprint.hpp"

namespace poisson_gravity::detail {
namespace {

void validate_particles(const Particles& particles, std::size_t max_particles) {
    require(particles.count <= max_particles, "there are ", particles.count,
            " particles; the plan was made for at most ", max_particles);
    const auto& [x, y, z] = particles.position;
    for (const double* array : {particles.mass, x, y, z})
        require(particles.count == 0 || array != nullptr,
                "particles need the mass array and three position arrays");
}

void require_tolerance(const char* name, double tolerance) {
    require(std::isfinite(tolerance) && tolerance >= 0, name, " is ", tolerance,
            "; allowed: a finite number, at least 0");
}

template <class Real>
void validate_numbers(const HierarchyFields<Real>& fields, std::size_t levels) {
    require(std::isfinite(fields.gravitational_constant), "gravitational_constant is not finite");
    require(std::isfinite(fields.background_density), "background_density is not finite");
    require(fields.density_floor < INFINITY, "density_floor is ", fields.density_floor,
            "; allowed: a finite number, or minus infinity for none");
    for (std::size_t level = 0; fields.scale_factors != nullptr && level < levels; ++level)
        require(std::isfinite(fields.scale_factors[level]) && fields.scale_factors[level] > 0,
                "the scale factor of level ", level, " is ", fields.scale_factors[level],
                "; allowed: a finite number above 0");
    require_within("levels.first", fields.levels.first, std::size_t{0},
                   std::min(fields.levels.last, levels - 1));
    require(std::isfinite(fields.earlier_weight), "earlier_weight is not finite");
    require_within("potential_ghost", fields.potential_ghost, 0, max_potential_ghost);
    require_tolerance("tolerance", fields.tolerance.value_or(0));
    require_tolerance("absolute_tolerance", fields.absolute_tolerance);
    require(!fields.evaluate_only || fields.potential_ghost == 0,
            "evaluate_only leaves the potential as it is, so potential_ghost must be 0");
}

bool any_given(const auto& faces) { return std::ranges::count(faces, nullptr) < 6; }

template <class Real>
void refuse_composite_fields(const HierarchyFields<Real>& fields) {
    const auto refuse = [](bool is_set, const char* what) {
        require(!is_set, "only the composite scheme has ", what);
    };
    refuse(any_given(fields.face_potential) || any_given(fields.open_face_potential),
           "face potentials");
    refuse(fields.boxes != nullptr, "a view for each box");
    refuse(fields.plain_source, "plain_source");
    refuse(fields.tolerance || fields.absolute_tolerance != 0, "a tolerance for each solve");
    refuse(fields.evaluate_only, "evaluate_only");
}

template <class Real>
ArraySpan::Use use_of(const Submission<Real>& job, Field field) {
    return job.written(field).empty() ? ArraySpan::input : ArraySpan::output;
}

// Only those whose spans meet are compared.
void require_all_apart(std::vector<Footprint>& footprints) {
    std::ranges::stable_sort(footprints, {}, [](const Footprint& of) { return of.span().first; });
    std::vector<const Footprint*> open;
    for (const Footprint& footprint : footprints) {
        std::erase_if(open, [&](const Footprint* earlier) {
            return std::uintptr_t(footprint.span().first) - std::uintptr_t(earlier->span().first) >=
                   earlier->span().bytes;
        });
        for (const Footprint* earlier : open) earlier->require_apart_from(footprint);
        open.push_back(&footprint);
    }
}

std::vector<ArraySpan> spans_of(const std::vector<Footprint>& footprints) {
    std::vector<ArraySpan> spans;
    spans.reserve(footprints.size());
    for (const Footprint& footprint : footprints) spans.push_back(footprint.span());
    return spans;
}

}  // namespace

template <class Real>
SubmissionCheck<Real>::SubmissionCheck(const Hierarchy& hierarchy, const HierarchyConfig& config)
    : config_(config), faces_(*hierarchy.gravity_faces) {
    for (int face = 0; face < 6; ++face) face_cells_[face] = hierarchy.face_cells(face);
}

template <class Real>
void SubmissionCheck<Real>::validate_settings(const HierarchyFields<Real>& fields,
                                              const BoxCover& cover) const {
    const DefaultArithmetic arithmetic;
    if (config_.solver.scheme != Scheme::composite) refuse_composite_fields(fields);
    const bool has_arrays = fields.density != nullptr || fields.potential != nullptr ||
                            fields.acceleration != nullptr || fields.earlier_potential != nullptr;
    require(fields.boxes == nullptr || !has_arrays,
            "the fields have both boxes and arrays of patches; allowed: either");
    require(
        fields.boxes != nullptr || cover.has_only_patches(),
        "the mesh has boxes that are not patches, so the fields need a view for each: set boxes");
    require(fields.boxes != nullptr || cover.boxes() == 0 ||
                (fields.density != nullptr && fields.potential != nullptr),
            "a hierarchy needs the density and potential arrays");
    validate_numbers(fields, cover.box_levels());
    validate_particles(fields.particles, config_.max_particles);
}

template <class Real>
void SubmissionCheck<Real>::validate_arrays(Submission<Real>& job) {
    const DefaultArithmetic arithmetic;
    const HierarchyFields<Real>& fields = job.fields;
    const bool has_boxes = job.boxes_of(job.box_levels) > 0;
    require(!has_boxes || fields.particle_acceleration == nullptr || job.has(Field::acceleration),
            "particle_acceleration is interpolated from the acceleration array, which is null");
    const bool lacks_earlier = fields.boxes == nullptr
                                   ? job.cover.boxes() > 0 && fields.earlier_potential == nullptr
                                   : job.boxes_of(job.read(Field::earlier_potential)) > 0 &&
                                         !job.has(Field::earlier_potential);
    require(fields.earlier_weight == 0 || !lacks_earlier, "earlier_weight is ",
            fields.earlier_weight, ", but earlier_potential is null");
    require(!job.has(Field::wall_values) || !any_given(fields.face_potential),
            "the fields have both wall_values and face_potential; allowed: either");
    require(job.box_levels.empty() || !job.cover.is_listed() ||
                !job.cover.levels[job.levels.last].lacks_cells,
            "a range that ends on level ", job.box_levels.last,
            " needs the density under finer boxes, where the mesh has no box of that level or a "
            "coarser one");

    if (fields.boxes != nullptr) {
        validate_views(job);
        job.views_number = changes_of_views_;
        return validate_flat_arrays(job, view_spans_);
    }
    valid_use_ = 0;
    constexpr std::array of_patches{Field::density, Field::potential, Field::earlier_potential,
                                    Field::acceleration};
    std::array<Footprint, of_patches.size()> grids;
    std::array<ArraySpan, of_patches.size()> spans;
    for (std::size_t at = 0; at < grids.size(); ++at) {
        const Field field = of_patches[at];
        const StridedField<Real> array = job.of_patches(field);
        if (!array || job.cover.boxes() == 0) continue;
        const FieldShape shape = job.shape(field);
        const bool is_output =
            field == Field::acceleration || (field == Field::potential && !fields.evaluate_only);
        grids[at] = Footprint(
            field_names[int(field)], array.first, array.strides,
            {job.cover.boxes(), shape.components, job.cover.size_of(0), shape.ghost, sizeof(Real)},
            is_output ? ArraySpan::output : ArraySpan::input);
        for (const Footprint& earlier : std::span(grids).first(at))
            earlier.require_apart_from(grids[at]);
        spans[at] = grids[at].span();
    }
    if (config_.execution.memory == Memory::device) require_on_device(spans, config_.execution);
    validate_flat_arrays(job, spans);
}

template <class Real>
void SubmissionCheck<Real>::validate_views(const Submission<Real>& job) {
    const std::span views(job.fields.boxes, job.cover.boxes());
    Word use = fingerprint_of_all(job.cover.identity, job.given, job.fields.potential_ghost);
    for (const Field field : all_fields)
        use = fingerprint_of_all(use, job.used(field).first, job.used(field).last,
                                 use_of(job, field));
    if (use == valid_use_ && views.size() == valid_views_.size() &&
        (views.empty() || std::memcmp(views.data(), valid_views_.data(), views.size_bytes()) == 0))
        return;

    valid_use_ = 0;
    ++changes_of_views_;
    std::vector<Footprint> footprints, walls;
    for (const Field field : all_fields) {
        const char* name = field_names[int(field)];
        const FieldShape shape = job.shape(field);
        const Levels used = job.used(field);
        for (std::size_t count = 0; count < job.boxes_of(used); ++count) {
            const std::size_t box = job.cover.first_box[used.first] + count;
            const BoxView<Real> view = job.view(field, box);
            require(view.first != nullptr || !job.has(field), "boxes[", box, "].", name,
                    " is null, and the solve needs it on levels ", used.first, " to ", used.last);
            require(view.first == nullptr || job.has(field), "boxes[", box, "].", name,
                    " is given, but not for the boxes before it; allowed: for all or none");
            if (view.first == nullptr) continue;
            // Wall values are read before anything is written, so they may lie anywhere.
            (field == Field::wall_values ? walls : footprints)
                .emplace_back(
                    name, view.first, view.strides,
                    FieldExtent{1, shape.components, shape.values_in(job.cover.size_of(box)),
                                shape.ghost, sizeof(Real)},
                    use_of(job, field), box);
        }
    }
    require_all_apart(footprints);
    view_spans_ = spans_of(footprints);
    if (config_.execution.memory == Memory::device) {
        require_on_device(view_spans_, config_.execution);
        require_on_device(spans_of(walls), config_.execution);
    }
    valid_views_.assign(views.begin(), views.end());
    valid_use_ = use;
}

template <class Real>
void SubmissionCheck<Real>::validate_flat_arrays(const Submission<Real>& job,
                                                 std::span<const ArraySpan> grids) const {
    constexpr auto input = ArraySpan::input, output = ArraySpan::output;
    const HierarchyFields<Real>& fields = job.fields;
    const std::size_t particles = fields.particles.count;
    const auto position = [&](int axis) {
        return ArraySpan("particles.position", fields.particles.position[axis], particles, input,
                         axis);
    };
    constexpr int without_faces = 8;
    std::array<ArraySpan, without_faces + 6> arrays{
        ArraySpan{"iterations", fields.iterations, job.cover.boxes(), output},
        {"status", fields.status, job.cover.boxes(), output},
        {"particles.mass", fields.particles.mass, particles, input},
        position(0),
        position(1),
        position(2),
        {"particle_potential", fields.particle_potential, particles, output},
        {"particle_acceleration", fields.particle_acceleration, 3 * particles, output}};
    // A face of another kind leaves its array alone.
    for (int face = 0; face < 6; ++face) {
        ArraySpan& array = arrays[without_faces + face];
        if (faces_[face] == GravityFace::dirichlet)
            array = {"face_potential", fields.face_potential[face], face_cells_[face], input, face};
        if (faces_[face] == GravityFace::open)
            array = {"open_face_potential", fields.open_face_potential[face], face_cells_[face],
                     output, face};
    }
    // This one is on the host wherever the others are.
    const ArraySpan scale_factors("scale_factors", fields.scale_factors, job.cover.box_levels(),
                                  input);
    for (const ArraySpan& grid : grids) require_apart(scale_factors, grid);
    for (const ArraySpan& array : arrays) {
        if (array.bytes == 0) continue;
        for (const ArraySpan& grid : grids) require_apart(grid, array);
        require_apart(scale_factors, array);
    }
    validate_spans(arrays, config_.execution);
}

template class SubmissionCheck<float>;
template class SubmissionCheck<double>;

}  // namespace poisson_gravity::detail
