// Numbers and lines as the screen shows them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace poisson_gravity::app {

inline constexpr std::size_t screen_width = 100;
inline const std::string no_value = "-";

std::string format_count(std::size_t count);                            // "32,768"
std::string format_seconds(double seconds);                             // "1.23 ms"
std::string format_ratio(double ratio);                                 // "12.3x"
std::string format_share(double share);                                 // "97%"
std::string format_rate(double per_second);                             // "1.23 G"
std::string format_error(std::optional<double> error, int digits = 2);  // "1.2e-07"

std::size_t width(std::string_view text);  // in characters

// One line, whatever the text holds: control characters become \x escapes.
std::string printable(std::string_view text);

// `label` and then `text`, broken at blanks to fit the screen, with later lines indented to match.
std::string wrap(const std::string& label, const std::string& text);

// One line that rewrites itself on a terminal, is gone afterwards, and never appears in a pipe.
class Progress {
public:
    explicit Progress(bool wanted = true);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    void show(const std::string& activity) const;

private:
    bool visible_;
};

}  // namespace poisson_gravity::app
