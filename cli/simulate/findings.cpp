#include "cli/simulate/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output/words.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostNamed = 5;

// A smaller change is noise.
bool isLonger(double wait, double than) { return wait > 1.05 * than && wait > than + 10; }

// The largest first.
std::string ranked(std::vector<std::pair<double, std::string>> items) {
  std::ranges::stable_sort(items, std::greater(), &std::pair<double, std::string>::first);
  std::vector<std::string> texts;
  for (auto& item : items) texts.push_back(std::move(item.second));
  return few(texts, kMostNamed);
}

class Comparison {
 public:
  Comparison(const Summary& summary, const Summary* before) : summary_(summary), before_(before) {}

  Conclusions run() {
    const Figures& all = summary_.overall;
    const std::optional<Distribution> old = delayBefore(all);
    findings_.heading = before_ != nullptr ? summary_.policy + " against " + before_->policy
                        : old              ? summary_.policy + " against what really happened"
                                           : summary_.policy;
    if (old) {
      say(fmt::format("The mean delay {}, and the 95th percentile {}.", change(old->mean, all.delay.mean),
                      change(static_cast<double>(old->p95), static_cast<double>(all.delay.p95))));
      sayWhoWaits();
    } else {
      say(fmt::format("The mean delay is {}.", briefSpan(all.delay.mean)));
    }
    sayWhoLosesWork();
    if (all.borrowedHours > 0) say(fmt::format("{} {} are borrowed.", briefHours(all.borrowedHours), unit()));
    if (all.denials.count > 0) {
      say(fmt::format("The guarantee fails {}: a job within its quota waits for up to {}.",
                      counted(all.denials.count, "time"), briefSpan(static_cast<double>(all.denials.most))));
    }
    if (all.stuck > 0)
      say(fmt::format("{} can never start, which the delays leave out.", counted(all.stuck, "job")));
    return std::move(findings_);
  }

 private:
  void say(std::string sentence) { findings_.sentences.push_back(std::move(sentence)); }
  std::string unit() const { return unitOf(summary_) + "-hours"; }

  static std::string change(double from, double to) {
    if (briefSpan(from) == briefSpan(to)) return "stays at " + briefSpan(to);
    return fmt::format("{} from {} to {}", to < from ? "falls" : "rises", briefSpan(from), briefSpan(to));
  }

  std::optional<Distribution> delayBefore(const Figures& figures) const {
    if (before_ == nullptr)
      return figures.recorded.count > 0 ? std::optional(figures.recorded) : std::nullopt;
    if (&figures == &summary_.overall) return before_->overall.delay;
    const auto same = std::ranges::find(before_->queues, figures.name, &Figures::name);
    return same != before_->queues.end() && same->delay.count > 0 ? std::optional(same->delay) : std::nullopt;
  }

  void sayWhoWaits() {
    std::vector<std::pair<double, std::string>> losers;
    std::vector<std::pair<double, std::string>> winners;
    bool compared = false;
    for (const Figures& queue : summary_.queues) {
      const std::optional<Distribution> old = delayBefore(queue);
      if (!old || queue.delay.count == 0) continue;
      compared = true;
      const std::string text =
          fmt::format("{} ({} to {})", queue.name, briefSpan(old->mean), briefSpan(queue.delay.mean));
      if (isLonger(queue.delay.mean, old->mean)) losers.emplace_back(queue.delay.mean - old->mean, text);
      if (isLonger(old->mean, queue.delay.mean)) winners.emplace_back(old->mean - queue.delay.mean, text);
    }
    if (compared)
      say(losers.empty() ? "No queue waits longer." : "Who waits longer: " + ranked(losers) + ".");
    if (!winners.empty()) say("Who waits less: " + ranked(winners) + ".");
  }

  void sayWhoLosesWork() {
    const Figures& all = summary_.overall;
    if (all.preemptions == 0) return say("No job is preempted.");
    std::vector<std::pair<double, std::string>> losers;
    for (const Figures& queue : summary_.queues) {
      if (queue.preemptions > 0)
        losers.emplace_back(queue.lostHours, fmt::format("{} ({})", queue.name, briefHours(queue.lostHours)));
    }
    say(fmt::format("{} {} are lost to {}, {:.2f}% of the work. Who loses them: {}.",
                    briefHours(all.lostHours), unit(), counted(all.preemptions, "preemption"),
                    100 * lostFraction(all), ranked(losers)));
  }

  const Summary& summary_;
  const Summary* before_;
  Conclusions findings_;
};

}  // namespace

std::vector<Conclusions> findingsOf(std::span<const Summary> summaries) {
  if (summaries.size() == 1) return {Comparison(summaries.front(), nullptr).run()};
  std::vector<Conclusions> findings;
  for (const Summary& summary : summaries.subspan(1))
    findings.push_back(Comparison(summary, &summaries.front()).run());
  return findings;
}

}  // namespace cohort
