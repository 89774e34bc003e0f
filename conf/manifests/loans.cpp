// Our own kind of manifest, Loan.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "conf/manifests/manifests.hpp"
#include "conf/manifests/times.hpp"
#include "core/teams/loan_calendar.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostLoans = 1000;

bool isParent(const Policy& policy, const std::string& name) {
  return std::ranges::count(policy.queues, name, &Member::parent) > 0 ||
         std::ranges::count(policy.cohorts, name, &Member::parent) > 0;
}

void needMember(const Value& name, Policy& policy) {
  if (findMember(policy, name.scalar) != nullptr) return;
  if (isParent(policy, name.scalar)) {
    policy.cohorts.push_back({name.scalar});
    return;
  }
  std::vector<std::string_view> names;
  for (const Member& queue : policy.queues) names.emplace_back(queue.name);
  for (const Member& cohort : policy.cohorts) names.emplace_back(cohort.name);
  name.fail(fmt::format("there is no ClusterQueue or Cohort named {}{}", quoted(name.scalar),
                        didYouMean(name.scalar, names)));
}

// A cohort may be lent what it does not list. A queue could not use that.
void checkMembers(const Loan& loan, const Value& spec, Policy& policy) {
  Fields fields(spec);
  const Value& from = fields.need("from");
  const Value& to = fields.need("to");
  needMember(from, policy);
  needMember(to, policy);
  for (const auto& entry : loan.resources) {
    const std::string& resource = entry.first;
    for (const Value* name : {&from, &to}) {
      Member& member = *findMember(policy, name->scalar);
      if (findQuota(member, loan.flavor, resource) != nullptr) continue;
      if (name == &to && std::ranges::count(policy.queues, loan.to, &Member::name) == 0) {
        member.resourceGroups.push_back({{resource}, {{loan.flavor, {{resource}}}}});
        continue;
      }
      name->fail(fmt::format("{} has no quota of {} in the flavor {}{}", quoted(member.name),
                             printable(resource), quoted(loan.flavor),
                             name == &to ? "; list it there, if only with 0" : ""));
    }
  }
}

// What one loan adds to one quota, from one moment on.
struct Change {
  Time time = 0;
  Amount amount = 0;
};
using QuotaKey = std::tuple<std::string, std::string, std::string>;  // Member, flavor and resource.

[[noreturn]] void failOverdrawn(const QuotaKey& key, Amount nominal, Amount left, const Change& change,
                                const Draft& draft) {
  const auto& [member, flavor, resource] = key;
  std::vector<std::string> names;
  std::size_t last = 0;
  for (std::size_t i = 0; i < draft.policy.loans.size(); ++i) {
    const Loan& loan = draft.policy.loans[i];
    if (loan.from != member || loan.flavor != flavor || !loan.resources.contains(resource) ||
        !isInForce(loan, change.time))
      continue;
    names.push_back(quoted(loan.name));
    last = i;
  }
  draft.loanSpecs[last]->fail(
      fmt::format("{} lends {} {} of the flavor {}{}, but its nominalQuota is {}; the loans in force are {}",
                  quoted(member), formatAmount(resource, nominal - left), printable(resource), quoted(flavor),
                  change.time > 0 ? " at " + timestampText(change.time) : "", formatAmount(resource, nominal),
                  fmt::to_string(fmt::join(names, ", "))));
}

// What a member has been lent, it may lend on.
void checkAmounts(Draft& draft) {
  std::map<QuotaKey, std::vector<Change>> changes;
  for (const Loan& loan : draft.policy.loans) {
    for (const auto& [resource, amount] : loan.resources) {
      for (const auto& [member, gain] : {std::pair(loan.from, -amount), std::pair(loan.to, amount)}) {
        std::vector<Change>& its = changes[{member, loan.flavor, resource}];
        its.insert(its.end(), {{loan.start, gain}, {loan.end, -gain}});
      }
    }
  }
  for (auto& [key, its] : changes) {
    const auto& [member, flavor, resource] = key;
    const Amount nominal = findQuota(*findMember(draft.policy, member), flavor, resource)->nominal;
    std::ranges::sort(its, {}, &Change::time);
    Amount left = nominal;
    for (auto change = its.begin(); change != its.end(); ++change) {
      left += change->amount;
      const bool lastOfItsTime = change + 1 == its.end() || change[1].time != change->time;
      if (left < 0 && lastOfItsTime) failOverdrawn(key, nominal, left, *change, draft);
    }
  }
}

}  // namespace

void readLoan(const Manifest& manifest, Draft& draft) {
  if (draft.policy.loans.size() == kMostLoans)
    manifest.spec.fail(fmt::format("more than {} loans", kMostLoans));
  Fields spec(manifest.spec);
  Loan loan{manifest.name, readName(spec.need("from"))};
  const Value& to = spec.need("to");
  loan.to = readName(to);
  if (loan.to == loan.from) to.fail(fmt::format("{} cannot lend to itself", quoted(loan.to)));
  loan.flavor = readName(spec.need("flavor"));

  const Value& resources = spec.need("resources");
  if (resources.map().empty()) resources.fail("'resources' must have an amount, as in {gres/gpu: 16}");
  for (const Value& amount : resources.map()) {
    const std::string resource = resourceNamed(amount.key, draft);
    if (resource.empty())
      amount.fail(fmt::format("there is no resource {}{}", quoted(amount.key), resourceHint(amount.key)));
    if (!loan.resources.try_emplace(resource, readAmount(amount, resource, draft)).second)
      amount.fail(fmt::format("the resource {} appears twice", quoted(resource)));
  }

  if (const Value* start = spec.find("start")) loan.start = readTimestamp(*start);
  if (const Value* end = spec.find("end")) {
    loan.end = readTimestamp(*end);
    if (loan.end <= loan.start) end->fail("a loan's 'end' must lie after its 'start'");
  }
  draft.finishOwn(spec);
  draft.policy.loans.push_back(std::move(loan));
  draft.loanSpecs.push_back(&manifest.spec);
}

void checkLoans(Draft& draft) {
  for (std::size_t i = 0; i < draft.policy.loans.size(); ++i)
    checkMembers(draft.policy.loans[i], *draft.loanSpecs[i], draft.policy);
  checkAmounts(draft);
}

}  // namespace cohort
