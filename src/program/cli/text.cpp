#include "program/cli/text.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <sstream>

namespace poisson_gravity::app {
namespace {

// At least three digits, and no exponent.
std::string three_digits(double value) {
    const double size = std::abs(value);
    return fmt::format("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

std::string with_unit(double value, const std::array<const char*, 4>& units) {
    std::size_t unit = 0;
    for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
    return three_digits(value) + units[unit];
}

}  // namespace

std::string format_count(std::size_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string format_seconds(double seconds) {
    return with_unit(seconds * 1e9, {" ns", " us", " ms", " s"});
}

std::string format_ratio(double ratio) { return three_digits(ratio) + "x"; }

std::string format_share(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string format_rate(double per_second) { return with_unit(per_second, {"", " k", " M", " G"}); }

std::string format_error(std::optional<double> error, int digits) {
    if (!error) return no_value;
    return std::isnan(*error) ? "nan" : fmt::format("{:.{}e}", *error, digits - 1);
}

std::size_t width(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });  // UTF-8
}

std::string printable(std::string_view text) {
    std::string line;
    for (const unsigned char byte : text)
        line += std::iscntrl(byte) ? fmt::format("\\x{:02x}", byte) : std::string(1, char(byte));
    return line;
}

std::string wrap(const std::string& label, const std::string& text) {
    std::string lines;
    std::string line = label;
    std::istringstream words(printable(text));
    bool is_first = true;
    for (std::string word; std::getline(words, word, ' '); is_first = false) {
        if (!is_first && width(line) + 1 + width(word) > screen_width) {
            lines += line + '\n';
            line.assign(width(label), ' ');
        } else if (!is_first) {
            line += ' ';
        }
        line += word;
    }
    return lines + line + '\n';
}

Progress::Progress(bool wanted)
    : visible_(wanted && isatty(STDOUT_FILENO) != 0 && isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
    if (visible_) std::fputs("\r\033[K", stderr);
}

void Progress::show(const std::string& activity) const {
    if (visible_)
        std::fputs(fmt::format("\r\033[K{:.72} ...", printable(activity)).c_str(), stderr);
}

}  // namespace poisson_gravity::app
