#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "base/input.hpp"
#include "base/text.hpp"

namespace cohort {
namespace {

constexpr int kHelpColumn = 27;

std::vector<std::string>& warnings() {
  static std::vector<std::string> said;
  return said;
}

// As with sinfo, options alone are enough: they go to the first command.
void nameCommand(std::span<const Command> commands, std::vector<std::string>& arguments) {
  if (!arguments.empty() && arguments[0] == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const std::string first = arguments.empty() ? "-" : arguments[0];
  if (first == "--help" || first == "--usage" || first == "--version" || first == "-V") return;
  if (first.starts_with('-')) {
    arguments.insert(arguments.begin(), commands.front().name);
    return;
  }
  std::vector<std::string_view> names;
  for (const Command& command : commands) names.emplace_back(command.name);
  if (std::ranges::count(names, first) == 0) {
    const std::string hint = didYouMean(first, names);
    throw std::runtime_error("unknown command " + quoted(first) +
                             (hint.empty() ? "; try 'scohort --help'" : hint));
  }
}

int parseAndRun(std::span<const Command> commands, std::vector<std::string> arguments) {
  CLI::App app("View and try out the quotas of a Slurm cluster that runs slurm-cohort.", "scohort");
  app.get_formatter()->column_width(kHelpColumn);
  app.require_subcommand(1);
  app.set_help_flag("--help,--usage", "Show this help");
  app.set_version_flag("-V,--version", "scohort " COHORT_VERSION, "Show the version");
  std::map<const CLI::App*, Action> actions;
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    Options options(*subcommand);
    actions[subcommand] = command.declare(options);
  }

  nameCommand(commands, arguments);
  const std::string name = arguments[0];
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(printable(error.what()) + "\nTry 'scohort " + name + " --help'.");
  }
  return actions.at(app.get_subcommands().front())();
}

}  // namespace

void Options::flag(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag(names, target, help);
}

void Options::value(const std::string& names, const std::string& placeholder, std::string& target,
                    const std::string& help) {
  app_->add_option(names, target, help)->option_text(placeholder);
}

void Options::value(const std::string& names, const std::string& placeholder, std::int64_t& target,
                    const std::string& help) {
  app_->add_option(names, target, help)->option_text(placeholder)->check(CLI::Range(0, INT32_MAX));
}

void Options::values(const std::string& names, const std::string& placeholder,
                     std::vector<std::string>& target, const std::string& help) {
  app_->add_option(names, target, help)->option_text(placeholder);
}

void Options::list(const std::string& names, const std::string& placeholder, std::vector<std::string>& target,
                   const std::string& help) {
  app_->add_option(names, target, help)->option_text(placeholder)->delimiter(',');
}

void Options::require(const std::string& name) { app_->get_option(name)->required(); }

void Options::restrict(const std::string& name, const std::vector<std::string>& choices) {
  app_->get_option(name)->transform(CLI::IsMember(choices, CLI::ignore_case));
}

int dispatch(std::span<const Command> commands, std::vector<std::string> arguments) {
  forgetWarnings();
  try {
    const int status = parseAndRun(commands, std::move(arguments));
    if (!std::cout.flush()) throw std::runtime_error("cannot write the output");
    return status;
  } catch (const InputError& error) {
    std::cerr << error.what() << '\n';  // Begins with FILE:LINE, where editors look for it.
  } catch (const std::exception& error) {
    std::cerr << "scohort: error: " << error.what() << '\n';
  }
  return 1;
}

void warn(const std::string& message) {
  if (std::ranges::count(warnings(), message) > 0) return;
  std::cerr << "scohort: warning: " << printable(message) << '\n';
  warnings().push_back(message);
}

const std::vector<std::string>& warningsSoFar() { return warnings(); }

void forgetWarnings() { warnings().clear(); }

void warn(const std::vector<std::string>& messages) {
  for (const std::string& message : messages) warn(message);
}

}  // namespace cohort
