#include "core/room/constraint.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

namespace cohort::core {
namespace {

constexpr int kMostDepth = 32;
constexpr int kMostAlternatives = 256;
constexpr std::string_view kPunctuation = "&,|()[]* \t";

// Reads the constraint once, for one of its alternatives.
class Reader {
 public:
  Reader(std::string_view text, int size, const std::function<Mask(std::string_view)>& having,
         int alternative)
      : rest_(text), size_(size), having_(having), alternative_(alternative) {}

  std::optional<Match> read() {
    Mask members = atEnd() ? Mask(size_, true) : sequence(0, false);
    if (malformed_ || !atEnd()) return std::nullopt;
    return Match{std::move(members), std::move(quorums_)};
  }

  int alternatives() const { return alternatives_; }

 private:
  bool atEnd() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return rest_.empty();
  }

  bool accept(char symbol) {
    if (malformed_ || atEnd() || rest_.front() != symbol) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Mask sequence(int depth, bool inBrackets) {
    Mask members = term(depth);
    while (true) {
      if (accept('&') || accept(',')) {
        members &= term(depth);
      } else if (!inBrackets && accept('|')) {
        members |= term(depth);
      } else {
        return members;
      }
    }
  }

  Mask term(int depth) {
    malformed_ |= depth > kMostDepth;
    if (accept('[')) return brackets(depth + 1);
    Mask members = accept('(') ? parentheses(depth + 1) : feature();
    if (!accept('*')) return members;
    Count count = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), count);
    malformed_ |= error != std::errc() || count < 1;
    rest_.remove_prefix(end - rest_.data());
    quorums_.push_back({std::move(members), count});
    return {size_, true};
  }

  Mask parentheses(int depth) {
    Mask members = sequence(depth, false);
    malformed_ |= !accept(')');
    return members;
  }

  Mask brackets(int depth) {
    Mask chosen(size_, false);
    int count = 0;
    do {
      const std::size_t quorums = quorums_.size();
      Mask members = sequence(depth, true);
      if (count++ <= alternative_) chosen = std::move(members);
      if (count - 1 != alternative_) quorums_.resize(quorums);
    } while (accept('|'));
    alternatives_ = std::max(alternatives_, count);
    malformed_ |= !accept(']') || count > kMostAlternatives;
    return chosen;
  }

  Mask feature() {
    const std::string_view name = rest_.substr(0, rest_.find_first_of(kPunctuation));
    rest_.remove_prefix(name.size());
    malformed_ |= name.empty();
    return having_(name);
  }

  std::string_view rest_;
  int size_;
  const std::function<Mask(std::string_view)>& having_;
  int alternative_;
  int alternatives_ = 1;
  bool malformed_ = false;
  std::vector<Quorum> quorums_;
};

}  // namespace

std::vector<Match> evaluateConstraint(std::string_view constraint, int size,
                                      const std::function<Mask(std::string_view)>& having) {
  std::vector<Match> matches;
  for (int alternative = 0, count = 1; alternative < count; ++alternative) {
    Reader reader(constraint, size, having, alternative);
    auto match = reader.read();
    if (!match) return {};
    matches.push_back(std::move(*match));
    count = reader.alternatives();
  }
  return matches;
}

}  // namespace cohort::core
