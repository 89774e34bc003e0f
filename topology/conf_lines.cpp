#include "topology/conf_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "topology/hostlist.hpp"

namespace cohort {
namespace {

constexpr std::string_view kBlanks = " \t\r\f\v";
constexpr int kMostIncludes = 1000;

bool equalInAnyCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Removes and returns all before the first of the `stops`.
std::string_view take(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

// Adds a line of the file, without its comment and escapes. Returns whether the next line continues it.
bool append(std::string_view line, std::string& joined) {
  for (std::size_t at = 0; at < line.size() && line[at] != '#'; ++at) {
    if (line[at] == '\\') {
      const std::size_t next = line.find_first_not_of(kBlanks, ++at);
      if (next == std::string_view::npos || (next > at && line[next] == '#')) return true;
    }
    joined += line[at];
  }
  return false;
}

std::string_view takeValue(std::string_view& text, const Origin& origin) {
  if (!text.starts_with('"')) return take(text, kBlanks);
  text.remove_prefix(1);
  const std::string_view value = take(text, "\"");
  if (text.empty()) origin.refuse("a quotation mark is not closed");
  text.remove_prefix(1);
  return value;
}

std::vector<ConfPair> pairsOf(std::string_view text, const Origin& origin) {
  std::vector<ConfPair> pairs;
  for (; !text.empty(); text = trimmed(text)) {
    const std::string_view key = take(text, "= \t");
    text = trimmed(text);
    if (key.empty() || !text.starts_with('=')) {
      origin.refuse(fmt::format("expected Key=value, found \"{:.40}\"", key.empty() ? text : key));
    }
    text = trimmed(text.substr(1));
    pairs.push_back({std::string(key), std::string(takeValue(text, origin))});
  }
  return pairs;
}

class Parser {
 public:
  void parse(const InputFile& file) {
    if (file.text.find('\0') != std::string::npos) {
      throw InputError(file.path, 1, "the file is binary or UTF-16; save it as UTF-8");
    }
    open_.push_back(std::filesystem::weakly_canonical(file.path, ignored_));
    std::istringstream stream(file.text);
    long number = 0;
    for (std::string line; std::getline(stream, line);) {
      const Origin origin{file.path, ++number};
      std::string joined;
      while (append(line, joined) && std::getline(stream, line)) ++number;
      add(trimmed(joined), origin);
    }
    open_.pop_back();
  }

  std::vector<ConfLine> lines() && { return std::move(lines_); }

 private:
  void add(std::string_view text, const Origin& origin) {
    if (text.empty()) return;
    if (text.find('\r') != std::string_view::npos)
      origin.refuse("lines end in CR alone; save the file with LF");
    std::string_view rest = text;
    if (equalInAnyCase(take(rest, kBlanks), "include")) {
      include(std::filesystem::path(origin.file).parent_path() / trimmed(rest), origin);
    } else {
      lines_.push_back({origin, pairsOf(text, origin)});
    }
  }

  void include(const std::filesystem::path& path, const Origin& origin) {
    if (!std::filesystem::is_regular_file(path, ignored_)) origin.refuse("Include: no file " + path.string());
    if (std::ranges::count(open_, std::filesystem::weakly_canonical(path, ignored_)) > 0) {
      origin.refuse("Include: " + path.string() + " includes itself");
    }
    const InputFile file = readInput(path, kMostConfBytes);
    includedBytes_ += file.text.size();
    if (++includes_ > kMostIncludes || includedBytes_ > kMostConfBytes) {
      origin.refuse(fmt::format("Include: more than the limit of {} files or {} MiB", kMostIncludes,
                                kMostConfBytes >> 20));
    }
    parse(file);
  }

  std::vector<ConfLine> lines_;
  std::vector<std::filesystem::path> open_;
  int includes_ = 0;
  std::size_t includedBytes_ = 0;
  std::error_code ignored_;
};

}  // namespace

bool ConfPair::is(std::string_view name) const { return equalInAnyCase(key, name); }

const std::string* ConfLine::find(std::string_view key) const {
  // As in Slurm, the last value counts.
  const auto found =
      std::find_if(pairs.rbegin(), pairs.rend(), [&](const ConfPair& pair) { return pair.is(key); });
  return found == pairs.rend() ? nullptr : &found->value;
}

std::vector<ConfLine> parseConfLines(const InputFile& file) {
  Parser parser;
  parser.parse(file);
  return std::move(parser).lines();
}

std::vector<std::string> expandHostlistAt(const Origin& origin, std::string_view list) {
  try {
    return expandHostlist(list);
  } catch (const std::invalid_argument& error) {
    origin.refuse(error.what());
  }
}

}  // namespace cohort
