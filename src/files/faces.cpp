#include "files/faces.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "files/names.hpp"

namespace poisson_gravity::app {
namespace {

// validate() on a mesh of one patch refuses faces that do not go together.
template <class Kind>
void validate_combination(const std::array<Kind, 6>& faces) {
    Hierarchy one_patch{.levels = {{Corner{}}}, .gravity_faces = all_faces(GravityFace::open)};
    one_patch.root_cells.fill(one_patch.patch_size);
    if constexpr (std::is_same_v<Kind, GravityFace>)
        one_patch.gravity_faces = faces;
    else
        one_patch.gas_faces = faces;
    validate(one_patch);
}

}  // namespace

template <class Kind>
std::array<Kind, 6> parse_faces(std::string_view text) {
    std::string spaced(text);
    std::replace(spaced.begin(), spaced.end(), ',', ' ');
    std::istringstream words(spaced);
    std::vector<Kind> kinds;
    for (std::string word; words >> word;) {
        const std::optional<Kind> kind = from_name<Kind>(word);
        if (!kind)
            throw Error(
                ErrorKind::invalid_argument,
                fmt::format("'{}' is no kind of face; allowed: {}", word, all_names<Kind>()));
        kinds.push_back(*kind);
    }
    std::array<Kind, 6> faces{};
    if (kinds.size() != 1 && kinds.size() != faces.size())
        throw Error(ErrorKind::invalid_argument,
                    fmt::format("it names {} faces; allowed: one kind for all, or six for -x, +x, "
                                "-y, +y, -z, +z, each {}",
                                kinds.size(), all_names<Kind>()));
    for (std::size_t face = 0; face < faces.size(); ++face)
        faces[face] = kinds[face % kinds.size()];
    validate_combination(faces);
    return faces;
}

template <class Kind>
std::string faces_text(const std::array<Kind, 6>& faces) {
    if (std::count(faces.begin(), faces.end(), faces.front()) == 6) return name_of(faces.front());
    std::array<std::string, 6> words;
    std::transform(faces.begin(), faces.end(), words.begin(), name_of<Kind>);
    return fmt::format("{}", fmt::join(words, " "));
}

template GravityFaces parse_faces<GravityFace>(std::string_view);
template std::array<Boundary, 6> parse_faces<Boundary>(std::string_view);
template std::string faces_text(const GravityFaces&);
template std::string faces_text(const std::array<Boundary, 6>&);

}  // namespace poisson_gravity::app
