// A bad mesh or a bad view is refused by name, and the plan stays as it was.
#include "support/composite/boxes.hpp"

namespace poisson_gravity::test {
namespace {

constexpr ErrorKind invalid = ErrorKind::invalid_argument;

Hierarchy two_levels() {
    Hierarchy hierarchy = random_boxes({"pppppp", {2}, false, {8, 8, 8}}, 1);
    hierarchy.boxes = {{{{}, {8, 8, 3}}, {{0, 0, 3}, {8, 8, 8}}}, {{{2, 2, 2}, {6, 8, 4}}}};
    return hierarchy;
}

TEST(BoxValidation, NamesWhatIsWrongWithAMesh) {
    using H = Hierarchy;
    const std::vector<std::pair<std::string, std::function<void(H&)>>> faults{
        {"box 1 of level 0, at cell (0, 0, 2), overlaps box 0",
         [](H& h) { h.boxes[0][1].first[2] = 2; }},
        {"box 0 of level 1, at cell (2, 2, 2), has no cells",
         [](H& h) { h.boxes[1][0].end[1] = 2; }},
        {"outside the domain of 16 x 16 x 16", [](H& h) { h.boxes[1][0].end[1] = 18; }},
        {"outside the domain", [](H& h) { h.boxes[1][0].first[0] = INT64_MIN; }},
        {"has the cell (2, 1, 1), of which finer boxes cover only a part",
         [](H& h) { h.boxes[1][0].end[0] = 5; }},
        {"lacks the root's cell (0, 0, 3)", [](H& h) { h.boxes[0][1].first[2] = 4; }},
        {"lacks the root's cell (8, 0, 0)", [](H& h) { h.root_cells.fill(max_root_cells); }},
        {"17 times as long as they are wide",
         [](H& h) {
             h.root_cell_widths = {1, 17, 2};
         }},
        {"a ratio is 3", [](H& h) { h.ratios = {3}; }},
        {"at most 2^31", [](H& h) { h.ratios.assign(11, 8), h.boxes.resize(12); }},
        {"both levels of patches and boxes", [](H& h) { h.levels = {{{}}}; }},
        {"the origin is not finite", [](H& h) { h.origin[1] = NAN; }},
        {"the root cell size is -1", [](H& h) { (*h.root_cell_widths)[2] = -1; }}};
    for (const auto& [message, spoil] : faults) {
        Hierarchy hierarchy = two_levels();
        spoil(hierarchy);
        EXPECT_TRUE(throws(invalid, message, [&] { validate(hierarchy); }));
        EXPECT_TRUE(throws(invalid, message, [&] { HierarchyPlan<double>(hierarchy, {}); }));
    }
}

TEST(BoxValidation, ThePatchMethodRefusesWhatOnlyTheCompositeSolveTakes) {
    const auto refuses = [](const Hierarchy& hierarchy, const char* message) {
        return throws(invalid, message, [&] { validate(hierarchy, Scheme::direct); });
    };
    EXPECT_TRUE(refuses(two_levels(), "takes only patches"));
    Hierarchy patches = box({8, 8, 8}, "pppppp");
    patches.ratios = {4};
    EXPECT_TRUE(refuses(patches, "ratios of 2"));
    patches.ratios = {};
    patches.root_cell_widths = {1, 1, 2};
    EXPECT_TRUE(refuses(patches, "cubic cells"));
}

TEST(BoxValidation, ARefusedRegridKeepsTheMesh) {
    BoxScene scene = box_scene(two_levels(), rough);
    const BoxScene expected = solved(scene);
    HierarchyPlan<double> plan = plan_of<double>(scene);
    EXPECT_TRUE(throws(invalid, "only a part", [&] { plan.regrid_boxes(1, {{{{}, {3, 2, 2}}}}); }));
    solve_boxes(plan, scene, Placement::pageable);
    EXPECT_EQ(scene.all_outputs(), expected.all_outputs());
}

TEST(BoxValidation, NamesWhatIsWrongWithAView) {
    using Views = std::vector<BoxFields<double>>;
    using Fields = HierarchyFields<double>;
    std::vector<double> memory(8000, 1);
    const std::vector<std::pair<std::string, std::function<void(Views&, Fields&)>>> faults{
        {"boxes[1].density is null", [](Views& v, Fields&) { v[1].density = {}; }},
        {"boxes[1].residual is given, but not",
         [&](Views& v, Fields&) { v[1].residual.first = &memory[7000]; }},
        {"boxes[0].potential and boxes[2].potential overlap",
         [](Views& v, Fields&) { v[2].potential.first = v[0].potential.first + 9; }},
        {"boxes[0].potential needs 1 ghost layer",
         [](Views&, Fields& f) { f.potential_ghost = 1; }},
        {"boxes[2].density has the stride -1",
         [](Views& v, Fields&) { v[2].density.strides.y = -1; }},
        {"set boxes", [](Views&, Fields& f) { f.boxes = nullptr; }},
        {"both boxes and arrays", [&](Views&, Fields& f) { f.density = memory.data(); }},
        {"absolute_tolerance is -1", [](Views&, Fields& f) { f.absolute_tolerance = -1; }}};
    HierarchyPlan<double> plan(two_levels(), {});
    for (const auto& [message, spoil] : faults) {
        Views views;
        for (const int box : {0, 1, 2})
            views.push_back({{&memory[1000 * box]}, {&memory[3000 + 1000 * box]}});
        Fields fields;
        fields.boxes = views.data();
        plan.submit(fields);
        spoil(views, fields);
        EXPECT_TRUE(throws(invalid, message, [&] { plan.submit(fields); }));
    }
}

TEST(BoxValidation, ARangeCannotEndUnderLeavesAlone) {
    BoxScene scene = box_scene(leaves_of(two_levels()), rough);
    scene.settings.levels.last = 0;
    EXPECT_TRUE(throws(invalid, "needs the density under finer boxes", [&] { solved(scene); }));
}

TEST(BoxValidation, AFailureNamesTheBox) {
    Hierarchy hierarchy = random_boxes({"dddddd", {4}, false, {8, 8, 8}}, 1);
    hierarchy.boxes = {{{{}, {8, 8, 8}}}, {{{}, {4, 4, 4}}, {{16, 16, 16}, {20, 24, 24}}}};
    BoxScene scene = box_scene(hierarchy, rough);
    scene.boxes[2].density({1, 2, 3}) = INFINITY;
    EXPECT_TRUE(throws(invalid, "not finite on level 1, box 1", [&] { solved(scene); }));
}

TEST(BoxBalance, GivesEachRankAsManyCellsToWithinABox) {
    const Hierarchy hierarchy = cut_up(random_boxes({"pppppp", {4}, false, {32, 32, 32}}, 1), 4, 1);
    const std::vector owners = balance_patches(hierarchy, 3);
    std::array<double, 3> cells{};
    double largest_box = 0;
    for (std::size_t number = 0; number < owners[0].size(); ++number) {
        const auto [first, end] = hierarchy.boxes[0][number];
        const auto of_box = double((end[0] - first[0]) * (end[1] - first[1]) * (end[2] - first[2]));
        cells.at(owners[0][number]) += of_box;
        largest_box = std::max(largest_box, of_box);
    }
    for (const double of_rank : cells) EXPECT_NEAR(of_rank, 32768.0 / 3, largest_box);
}

}  // namespace
}  // namespace poisson_gravity::test
