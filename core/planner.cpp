#include "core/planner.hpp"

#include "core/intake.hpp"
#include "core/quota/report.hpp"
#include "core/teams/histories.hpp"
#include "core/teams/nominal_quotas.hpp"
#include "core/victims/lawful_set.hpp"
#include "core/waiting/explain.hpp"
#include "core/waiting/forecast.hpp"
#include "core/waiting/offers.hpp"

namespace cohort {

using namespace core;

namespace {

bool isBorrowing(const Running& job) {
  return std::ranges::any_of(job.charges, [&](const Charge& each) {
    return each.account->over() && !(job.pinsQuota && each.account->coversPinned());
  });
}

Running runningFrom(const Workload& workload, Admission admission, Time now) {
  return {.pinsQuota = workload.pinsQuota,
          .requeueable = workload.requeueable,
          .inReservation = workload.kind->inReservation,
          .leader = workload.leader,
          .startTime = now,
          .queue = workload.queue,
          .id = workload.id,
          .priority = workload.priority,
          .submitTime = workload.submitTime,
          .endTime = endOf(now, workload.timeLimit),
          .protectedUntil = workload.exemptTime > 0 ? endOf(now, workload.exemptTime) : 0,
          .preemptions = workload.preemptions,
          .user = workload.user,
          .charges = std::move(admission.demand),
          .footprint = std::move(admission.footprint)};
}

bool holdTheSame(const Running& a, const Running& b) {
  return a.footprint == b.footprint && std::ranges::is_permutation(a.charges, b.charges);
}

}  // namespace

struct Planner::Parts {
  Parts(Policy policy, const Fabric& fabric, const State& state)
      : cluster(std::move(policy), fabric, state.nodes),
        pending(cluster, state.skipImpossibleJobs),
        holds(cluster),
        offers(cluster, pending, holds),
        nominalQuotas(cluster, state.now),
        histories(cluster, offers, state.history, state.now),
        now(state.now) {}

  const Running& start(Running job) {
    if (job.protectedUntil > now) protections.insert(job.protectedUntil);
    const Running& running = cluster.add(std::move(job));
    offers.noteStarted(running);
    return running;
  }

  void stop(Running& job, bool freesResources = true) {
    offers.noteStopping(job, freesResources);
    cluster.remove(job);
  }

  void dequeue(JobId job) {
    const std::vector<Waiting>* places = pending.find(job);
    if (places == nullptr) return;
    for (const Waiting& waiting : *places) offers.noteLeaving(waiting.workload);
    pending.erase(job);
  }

  void advanceTo(Time time) {
    now = time;
    offers.advanceTo(now);
    histories.advanceTo(now);
    if (nominalQuotas.advanceTo(now)) offers.noteQuotasChanged();
    cluster.nodeTable.trimJournal();
    const auto protectedStill = protections.upper_bound(now);
    if (protectedStill != protections.begin()) offers.noteChange();
    protections.erase(protections.begin(), protectedStill);
  }

  void drain(std::vector<JobId>& drained) {
    for (Queue* queue : draining) {
      for (Running* job : RunningJobs(queue->running)) {
        const bool isDrained = queue->policy->stopPolicy == StopPolicy::HoldAndDrain ||
                               job->user->policy.stopPolicy == StopPolicy::HoldAndDrain;
        if (!isDrained || job->protectedUntil > now) continue;
        drained.push_back(job->id);
        stop(*job);
        offers.noteChange();
      }
    }
  }

  // Slurm stops all the parts of a heterogeneous job together.
  std::vector<Victim> preempt(const Victims& taken) {
    const Time patience = cluster.policy.settings.reclaimPatience;
    std::vector<Victim> victims;
    for (const auto& [job, cause] : taken) {
      for (const Running* part : cluster.partsOf(job)) {
        victims.push_back({part->id, cause, patience > 0 && part->endTime <= now + patience});
      }
    }
    return victims;
  }

  void carryOut(Decision decision, std::vector<Start>& starts) {
    const std::size_t first = starts.size();
    grow(cluster, holds, decision.workloads, now, decision.admissions);
    for (std::size_t i = 0; i < decision.workloads.size(); ++i) {
      const Workload& workload = decision.workloads[i];

      starts.push_back({.job = workload.id,
                        .variant = static_cast<std::size_t>(workload.variant),
                        .partition = *workload.partition,
                        .queue = workload.queue->policy->name,
                        .victims = preempt(decision.admissions[i].victims)});
    }
    for (std::size_t i = 0; i < decision.workloads.size(); ++i) {
      const Workload& workload = decision.workloads[i];
      Admission& admission = decision.admissions[i];
      Start& made = starts[first + i];
      std::erase_if(made.victims, [&](const Victim& victim) { return cluster.find(victim.job) == nullptr; });
      for (const Victim& victim : made.victims) stop(*cluster.find(victim.job));
      holds.deduct(workload, admission.demand, admission.footprint, now);
      dequeue(workload.id);
      histories.noteStarting(workload, admission.demand);
      const Running& running = start(runningFrom(workload, std::move(admission), now));
      made.flavors = flavorsOf(running);
      made.borrowing = isBorrowing(running);
      for (const Allocation& allocation : running.footprint)
        made.holdings.push_back(cluster.nodeTable.holdingOf(allocation));
    }
  }

  std::map<std::string, std::string> flavorsOf(const Running& job) const {
    std::map<std::string, std::string> flavors;
    for (const Charge& each : job.charges) {
      flavors[cluster.ledger.resources()[each.account->resource]] =
          cluster.ledger.flavors()[each.account->flavor];
    }
    return flavors;
  }

  Forecast forecastOf(const Hold& hold) const {
    Forecast forecast{.job = hold.workload.id, .time = hold.from, .isOpenEnded = hold.isOpenEnded};
    for (const Allocation& allocation : hold.spareRoom) {
      if (allocation.tasks > 0) forecast.nodes.push_back(cluster.nodeTable.tree().nodeAt(allocation.leaf));
    }
    return forecast;
  }

  Wait explain(std::span<const Workload> workloads) {
    return core::explain(cluster, pending, holds, workloads, now);
  }

  std::optional<Forecast> forecast(std::span<const Workload> workloads) {
    Hold best;
    for (const Workload& workload : workloads) {
      if (workload.isStopped() || prospectOf(cluster, workload) == Prospect::Never) continue;
      Hold hold = foresee(cluster, holds, {&workload, 1}, now);
      hold.workload = workload;
      if (hold.from < best.from) best = std::move(hold);
    }
    return best.from == kNever ? std::nullopt : std::optional(forecastOf(best));
  }

  Cluster cluster;
  Pending pending;
  Holds holds;
  Offers offers;
  NominalQuotas nominalQuotas;
  Histories histories;
  Time now;
  std::vector<Queue*> draining;
  std::set<Time> protections;  // When running jobs cease to be exempt from preemption.
};

Planner::Planner(Policy policy, const Fabric& fabric, const State& state)
    : parts_(std::make_unique<Parts>(std::move(policy), fabric, state)) {
  for (Queue& queue : parts_->cluster.queues) {
    const auto drains = [](const auto& entry) { return entry.second.stopPolicy == StopPolicy::HoldAndDrain; };
    if (queue.policy->stopPolicy == StopPolicy::HoldAndDrain ||
        std::ranges::any_of(queue.policy->localQueues, drains))
      parts_->draining.push_back(&queue);
  }
  for (const Job& job : state.jobs) put(job);
  parts_->nominalQuotas.advanceTo(state.now);
  parts_->histories.notePlanned();
}

Planner::~Planner() = default;

void Planner::put(const Job& job) {
  if (!job.running) {
    erase(job.id);
    for (const Waiting& waiting : parts_->pending.insert(job)) parts_->offers.noteJoined(waiting.workload);
    return;
  }
  Running* known = parts_->cluster.find(job.id);
  // Taken away first, so that the job is not packed around itself.
  if (known != nullptr) parts_->cluster.takeAway(*known);
  Running running = runningOf(parts_->cluster, job);
  if (known != nullptr) parts_->cluster.giveBack(*known);
  if (known != nullptr) parts_->stop(*known, !holdTheSame(*known, running));
  parts_->dequeue(job.id);
  parts_->start(std::move(running));
  parts_->offers.noteChange();
}

void Planner::erase(JobId job) {
  parts_->dequeue(job);
  if (Running* running = parts_->cluster.find(job)) {
    parts_->offers.noteChange(running->queue);
    parts_->stop(*running);
  }
}

void Planner::setState(NodeId node, NodeState state) {
  if (nodes().at(node).state == state) return;
  parts_->cluster.nodeTable.setState(node, state);
  parts_->offers.noteNodeChanged(parts_->cluster.nodeTable.tree().leafOf(node));
}

Plan Planner::plan(Time now, std::size_t mostStarts, const std::function<bool()>& pauses) {
  Plan plan;
  parts_->advanceTo(now);
  parts_->drain(plan.drained);
  while (plan.starts.size() < mostStarts) {
    std::optional<Decision> decision = parts_->offers.next(pauses);
    if (!decision) break;
    parts_->carryOut(std::move(*decision), plan.starts);
  }
  parts_->histories.notePlanned();
  return plan;
}

Time Planner::nextDeadline() const {
  const Time unprotected = parts_->protections.empty() ? kNever : *parts_->protections.begin();
  return std::min({unprotected, parts_->offers.nextDeadline(), parts_->nominalQuotas.nextDeadline(),
                   parts_->histories.nextDeadline()});
}

Wait Planner::explain(JobId job) {
  if (parts_->pending.find(job) == nullptr) return {Reason::Ready, "it is not pending"};
  Wait wait = parts_->explain(parts_->pending.workloadsOf(job));
  if (const Time until = parts_->offers.patientUntil(job); until < kNever)
    wait.message +=
        "; may preempt other borrowers in " + std::to_string((until - parts_->now + 59) / 60) + " min";
  return wait;
}

Wait Planner::explain(const Job& job) { return parts_->explain(workloadsOf(parts_->cluster, job)); }

std::optional<Forecast> Planner::forecast(JobId job) {
  return parts_->forecast(parts_->pending.workloadsOf(job));
}

std::optional<Forecast> Planner::forecast(const Job& job) {
  return parts_->forecast(workloadsOf(parts_->cluster, job));
}

std::vector<Forecast> Planner::holds() const {
  std::vector<Forecast> holds;
  for (const auto& hold : parts_->holds.all()) {
    if (hold != nullptr && hold->from < kNever) holds.push_back(parts_->forecastOf(*hold));
  }
  return holds;
}

std::vector<JobId> Planner::pending(std::string_view queue) const {
  const Queue* known = parts_->cluster.queue(queue);
  return known == nullptr ? std::vector<JobId>() : parts_->pending.backlog(*known).inOrder();
}

bool Planner::borrows(JobId job) const {
  const Running* running = parts_->cluster.find(job);
  return running != nullptr && isBorrowing(*running);
}

std::vector<Victim> Planner::atRisk() {
  const Prices prices(parts_->cluster, parts_->now);
  std::vector<Candidate> candidates;
  for (const Queue& queue : parts_->cluster.queues) {
    for (Running* job : queue.running) {
      if (const auto ground = riskOf(parts_->cluster, *job, parts_->now))
        candidates.push_back({job, *ground, prices.of(job, *ground)});
    }
  }
  std::ranges::sort(candidates, isCheaper);
  std::vector<Victim> jobs;
  for (const Candidate& each : candidates) jobs.push_back({each.job->id, causeOf(each.ground)});
  return jobs;
}

std::vector<Charged> Planner::charges(JobId job) const {
  const Ledger& ledger = parts_->cluster.ledger;
  std::vector<Charged> charges;
  if (const Running* running = parts_->cluster.find(job)) {
    for (const auto& [account, amount] : running->charges) {
      charges.push_back({ledger.flavors()[account->flavor], ledger.resources()[account->resource], amount});
    }
  }
  return charges;
}

std::map<std::string, std::string> Planner::flavors(JobId job) const {
  const Running* running = parts_->cluster.find(job);
  return running == nullptr ? std::map<std::string, std::string>() : parts_->flavorsOf(*running);
}

std::vector<MemberReport> Planner::report() const { return core::report(parts_->cluster, parts_->pending); }
History Planner::history() const { return parts_->histories.history(); }
std::int64_t Planner::attempts() const { return parts_->cluster.attempts; }
const Policy& Planner::policy() const { return parts_->cluster.policy; }
const std::vector<Node>& Planner::nodes() const { return parts_->cluster.nodeTable.nodes(); }
const Tree& Planner::tree(std::string_view topology) const {
  const core::NodeTable& nodeTable = parts_->cluster.nodeTable;
  return nodeTable.tree(nodeTable.treeNamed(topology));
}
const Levels& Planner::levels() const { return parts_->cluster.levels; }

}  // namespace cohort
