#include "cli/status/notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "cli/output/words.hpp"
#include "core/teams/loan_calendar.hpp"

namespace cohort {

std::vector<const Loan*> loansShown(const std::vector<MemberStatus>& shown, const Inputs& inputs) {
  std::vector<const Loan*> loans;
  for (const Loan& loan : inputs.policy.loans) {
    const auto isParty = [&](const MemberStatus& each) {
      return each.member.name == loan.from || each.member.name == loan.to;
    };
    if (isInForce(loan, inputs.state.now) && std::ranges::any_of(shown, isParty)) loans.push_back(&loan);
  }
  return loans;
}

std::vector<std::string> notesOn(const std::vector<MemberStatus>& shown, const Outages& outages,
                                 const Inputs& inputs) {
  std::set<std::string_view> queues;
  std::set<Outages::Pair> pairs;
  for (const MemberStatus& status : shown) {
    if (status.member.isQueue) queues.insert(status.member.name);
    for (const Usage& usage : status.member.usage) pairs.emplace(usage.flavor, usage.resource);
  }
  std::vector<std::string> notes;
  for (const ClusterQueue& queue : inputs.policy.queues) {
    if (queue.stopPolicy == StopPolicy::None || !queues.contains(queue.name)) continue;
    notes.push_back(fmt::format("{} is stopped ({}).", queue.name,
                                queue.stopPolicy == StopPolicy::Hold ? "Hold" : "HoldAndDrain"));
  }
  for (const Loan* loan : loansShown(shown, inputs)) {
    notes.push_back(fmt::format("Loan {}: {} has {} of {} from {}{}.", loan->name, loan->to,
                                tresList(loan->resources), loan->flavor, loan->from,
                                loan->end < kNever ? " until " + timeText(loan->end) : ""));
  }
  for (const auto& [pair, outage] : outages.all()) {
    if (!pairs.contains(pair)) continue;
    notes.push_back(fmt::format("Out of service: {} {} of {}, on {}.",
                                formatAmount(pair.second, outage.amount), pair.second, pair.first,
                                nodeList(outage.nodes, inputs.state.nodes)));
  }
  return notes;
}

}  // namespace cohort
