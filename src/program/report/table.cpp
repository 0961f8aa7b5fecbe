#include "program/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace poisson_gravity::app {

std::string format_timing(const Timing& timing) {
    if (timing.runs < 2) return format_seconds(timing.median);
    return fmt::format("{} {:>4}", format_seconds(timing.median),
                       fmt::format("±{}", format_share(timing.spread)));
}

Table::Table(const std::vector<std::string>& headings) : rows_(2) {
    for (const std::string& heading : headings) {
        const std::size_t end = heading.find('\n');
        const bool two_lines = end != std::string::npos;
        rows_[0].push_back(two_lines ? heading.substr(0, end) : "");
        rows_[1].push_back(two_lines ? heading.substr(end + 1) : heading);
    }
}

void Table::add_row(std::vector<std::string> cells) {
    cells.resize(rows_.front().size());
    rows_.push_back(std::move(cells));
}

std::string Table::text() const {
    constexpr std::size_t label_width = 8;  // lines the tables up with the report's heading
    std::vector<std::string> lines(rows_.size());
    for (std::size_t column = 0; column < rows_.front().size(); ++column) {
        const auto lacks_value = [column](const auto& row) { return row[column] == no_value; };
        if (std::all_of(rows_.begin() + 2, rows_.end(), lacks_value)) continue;
        std::size_t widest = column == 0 ? label_width : 0;
        for (const auto& row : rows_) widest = std::max(widest, width(row[column]));
        for (std::size_t row = 0; row < rows_.size(); ++row)
            lines[row] += column == 0 ? fmt::format("{:<{}}", rows_[row][column], widest)
                                      : fmt::format("  {:>{}}", rows_[row][column], widest);
    }
    lines.insert(lines.begin() + 2, std::string(width(lines[1]), '-'));

    std::string text;
    for (std::string& line : lines) {
        line.erase(line.find_last_not_of(' ') + 1);
        if (!line.empty()) text += line + '\n';
    }
    return text;
}

}  // namespace poisson_gravity::app
