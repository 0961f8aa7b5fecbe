#include "program/cli/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#define CXXOPTS_NO_REGEX  // std::regex overflows the stack on a long argument
#include <cxxopts.hpp>

#include "files/names.hpp"
#include "program/cli/flags.hpp"

namespace poisson_gravity::app {
namespace {

bool takes_value(const Flag& flag) { return *flag.value != '\0'; }

std::string last_name(const Flag& flag) {
    const std::string names = flag.name;
    return names.substr(names.rfind(',') + 1);
}

std::string with_dashes(const std::string& name) { return (name.size() == 1 ? "-" : "--") + name; }

std::string shell_quoted(const std::string& word) {
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) ||
               std::string_view("+,-./:=@_").find(letter) != std::string::npos;
    };
    if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
    std::string quoted = "'";
    for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    return quoted + "'";
}

// "-e1e-4" becomes "-e" and "1e-4": without regular expressions cxxopts takes only "-n4".
std::vector<std::string> detach_values(const std::vector<std::string>& arguments) {
    const auto needs_value = [](const std::string& word) {
        return std::any_of(all_flags().begin(), all_flags().end(), [&word](const Flag& flag) {
            return takes_value(flag) && with_dashes(flag.name) == word;
        });
    };
    std::vector<std::string> words;
    bool is_value = false;
    for (const std::string& word : arguments) {
        if (!is_value && word.size() > 2 && needs_value(word.substr(0, 2)))
            words.insert(words.end(), {word.substr(0, 2), word.substr(2)});
        else
            words.push_back(word);
        is_value = !is_value && needs_value(word);
    }
    return words;
}

// Values stay text here, so that each flag can say what it allows.
cxxopts::ParseResult split(const std::vector<std::string>& arguments) {
    cxxopts::Options parser("PoissonGravity");
    parser.allow_unrecognised_options();
    for (const Flag& flag : all_flags()) {
        const auto text = cxxopts::value<std::string>();
        parser.add_options()(flag.name, flag.help,
                             takes_value(flag) ? text : text->implicit_value(""));
    }
    std::vector<const char*> words{"PoissonGravity"};
    for (const std::string& argument : arguments) words.push_back(argument.c_str());
    try {
        return parser.parse(static_cast<int>(words.size()), words.data());
    } catch (const std::exception&) {
        refuse(arguments.back() + ": needs a value; -h says which");
    }
}

[[noreturn]] void refuse_stray(const std::string& word, bool has_faces) {
    if (word.starts_with('-')) refuse(word + ": unknown flag; -h lists the flags");
    const bool is_face = has_faces && from_name<GravityFace>(word.substr(0, word.find(',')));
    refuse(shell_quoted(word) + ": follows no flag; " +
           (is_face ? "put the kinds of --faces in quotes, or only commas between them"
                    : "a file to read goes after --input"));
}

void check_combinations(const Options& options) {
    if (options.input && options.problem)
        refuse("--input and --problem both name the problem; give one of them");
    if ((options.root_size || options.levels) && options.problem != Problem::nested)
        refuse(
            fmt::format("{}: needs --problem nested", options.levels ? "--levels" : "--root-size"));
    if (options.particles > 0 && options.problem != Problem::nested)
        refuse("--particles: needs --problem nested");
    if (options.snapshot_copy && !options.input)
        refuse("--write-snapshot: needs a GAMER snapshot as --input");
    const SorOptions& sor = options.sor;
    if (sor.min_iterations && sor.max_iterations && *sor.min_iterations > *sor.max_iterations)
        refuse(fmt::format("--min-iter {}: must be at most --max-iter, which is {}",
                           *sor.min_iterations, *sor.max_iterations));
    if (options.pre_smoothing == 0 && options.post_smoothing == 0)
        refuse("-b 0 -a 0: multigrid needs at least one smoothing step, before or after");
}

}  // namespace

void refuse(const std::string& message) { throw Error(ErrorKind::invalid_argument, message); }

void Options::require_patch_size(int of_input) const {
    if (input && patch_size && patch_size != of_input)
        refuse(fmt::format("--patch-size {}: must be {}, as in {}", *patch_size, of_input,
                           input->string()));
}

Options parse_options(const std::vector<std::string>& arguments) {
    const cxxopts::ParseResult given = split(detach_values(arguments));
    for (const std::string& word : given.unmatched()) refuse_stray(word, given.count("faces") > 0);

    Options options;
    for (const Flag& flag : all_flags())
        for (const cxxopts::KeyValue& pair : given.arguments()) {
            if (pair.key() != last_name(flag)) continue;
            const Argument argument{with_dashes(pair.key()), pair.value()};
            if (!takes_value(flag) && !argument.value.empty())
                refuse(argument.flag + ": takes no value");
            flag.apply(argument, options);
        }
    check_combinations(options);

    options.command = "PoissonGravity";
    for (const std::string& argument : arguments) options.command += " " + shell_quoted(argument);
    return options;
}

std::string help_text() {
    std::string text =
        "Usage: PoissonGravity [FLAG]...\n"
        "Solves Poisson's equation on AMR patches on the CPU and the GPU, checks both and times "
        "them.\n";
    std::string_view group;
    for (const Flag& flag : all_flags()) {
        if (group != flag.group) text += fmt::format("\n{}\n", group = flag.group);
        std::string usage = fmt::format("{} {}", with_dashes(last_name(flag)), flag.value);
        if (last_name(flag) != flag.name) usage.insert(0, fmt::format("-{}, ", flag.name[0]));
        text += fmt::format("  {:<23}{}\n", usage, flag.help);
    }
    return text + R"(
Examples
  PoissonGravity -n 256 -s 4 -g 0 -i 4                  every scheme on the CPU and on GPU 0
  PoissonGravity --problem clumps --precision double    patches as hard as a simulation's
  PoissonGravity --input batch.h5 -n 4096 --json r.json your patches, repeated to 32,768
  PoissonGravity --input Data_000010 --scheme direct    every level of a GAMER snapshot
  PoissonGravity --problem nested --scheme composite    one equation over all levels
  PoissonGravity --input mesh.h5 --faces open           your hierarchy, alone in space

Exit codes: 0 passed, 1 a check failed, 2 a bad flag or input file, 3 the machine cannot do it
)";
}

}  // namespace poisson_gravity::app
