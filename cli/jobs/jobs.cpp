// scohort jobs: the running jobs, and then the waiting ones in their order of admission.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/jobs/job_filter.hpp"
#include "cli/jobs/job_views.hpp"
#include "cli/output/answers.hpp"
#include "cli/output/table.hpp"
#include "cli/output/words.hpp"

namespace cohort {
namespace {

struct Arguments {
  Sources sources;
  JobFilter filter;
  std::vector<std::string> states;
  std::vector<std::string> flavors;
  bool borrowing = false;
  bool atRisk = false;
  Listing listing;
  std::int64_t iterate = 0;
};

std::string_view shortState(const JobInfo& job) {
  return job.pending() ? "PD" : std::string_view(job.state).substr(0, 1);
}

void checkStates(const std::vector<std::string>& states) {
  constexpr auto kKnown =
      std::to_array<std::string_view>({"pd", "pending", "r", "running", "s", "suspended", "all"});
  for (const std::string& state : states) {
    if (std::ranges::count(kKnown, lowercase(state)) == 0) {
      throw std::runtime_error("a state is PENDING (PD), RUNNING (R), SUSPENDED (S) or all, not " +
                               quoted(state));
    }
  }
}

bool isListed(const JobView& view, const Arguments& arguments) {
  const JobInfo& job = *view.info;
  const auto isState = [&](const std::string& state) {
    const std::string wanted = lowercase(state);
    return wanted == "all" || wanted == lowercase(job.state) || wanted == lowercase(shortState(job));
  };
  const auto isWanted = [&](const auto& entry) {
    return std::ranges::count(arguments.flavors, entry.second) > 0;
  };
  return job.active() &&
         (arguments.filter.passesPartition(job.partition) || arguments.filter.passesPartition(job.queue)) &&
         arguments.filter.passes(job) &&
         (arguments.states.empty() || std::ranges::any_of(arguments.states, isState)) &&
         (arguments.flavors.empty() || std::ranges::any_of(view.flavors, isWanted)) &&
         (!(arguments.atRisk || arguments.borrowing) || view.risk > 0) &&
         (!arguments.borrowing || view.riskCause == Cause::InCohortReclamation);
}

auto placeInListing(const JobView& view) {
  const bool hopeless = view.job == nullptr || (view.wait && view.wait->permanent);
  return std::tuple(view.info->pending(), view.turn == 0, view.turn, hopeless, view.position, view.info->id);
}

Entry counting(std::int64_t number) { return {fmt::to_string(number), number}; }
Entry place(Count number) { return number > 0 ? counting(number) : Entry{"", kNever}; }

// The planner is null for --helpformat.
Table tableOf(const std::vector<JobView>& views, const Inputs& inputs, const Planner* planner) {
  using View = const JobView&;
  const auto column = [&](std::string_view name, bool toRight, auto at) {
    return Column{name, toRight, [&views, at](std::size_t row) -> Entry { return at(views[row]); }};
  };
  const auto ofJob = [&](std::string_view name, bool toRight, auto at) {
    return column(name, toRight, [at](View view) { return view.job != nullptr ? at(*view.job) : Entry{}; });
  };
  const auto nodes = [&inputs](View view) { return nodeList(nodesOf(view.holdings), inputs.state.nodes); };
  const auto domain = [planner](View view) { return domainOf(view.holdings, *planner).value_or(Domain{}); };
  const auto borrows = [&inputs](View view) {
    return Entry{view.flavors.empty() || !inputs.hasPolicy || inputs.isPartial ? ""
                 : view.borrowing                                              ? "yes"
                                                                               : "no"};
  };
  return {{
              column("JobID", false,
                     [](View view) {
                       return Entry{view.info->label, view.info->id};
                     }),
              column("Partition", false, [](View view) { return Entry{view.info->partition}; }),
              column("Queue", false, [](View view) { return Entry{view.info->queue}; }),
              column("QOS", false, [](View view) { return Entry{view.info->qos}; }),
              column("Name", false, [](View view) { return Entry{view.info->name}; }),
              column("User", false, [](View view) { return Entry{view.info->user}; }),
              column("Account", false, [](View view) { return Entry{view.info->account}; }),
              column("State", false, [](View view) { return Entry{view.info->state}; }),
              column("ST", false, [](View view) { return Entry{std::string(shortState(*view.info))}; }),
              column("Order", true, [](View view) { return place(view.turn); }),
              column("Position", true, [](View view) { return place(view.position); }),
              ofJob("Priority", true, [](const Job& job) { return counting(job.variant().priority); }),
              ofJob("Preemptions", true, [](const Job& job) { return counting(job.preemptions); }),
              ofJob("Submit", false,
                    [](const Job& job) {
                      return Entry{timeText(job.submitTime), job.submitTime};
                    }),
              ofJob("TRES", false, [](const Job& job) { return Entry{tresList(totalOf(job))}; }),
              column("Flavor", false, [](View view) { return Entry{flavorList(view.flavors)}; }),
              column("Level", false, [=](View view) { return Entry{domain(view).level}; }),
              column("Domain", false, [=](View view) { return Entry{domain(view).name}; }),
              column("Risk", true, [](View view) { return place(view.risk); }),
              column("Borrows", false, borrows),
              column("NodeList", false, [=](View view) { return Entry{nodes(view)}; }),
              column("Reason", false, [](View view) { return Entry{view.reason}; }),
              column("NodeList(Reason)", false,
                     [=](View view) {
                       return Entry{view.info->pending() ? "(" + view.reason + ")" : nodes(view)};
                     }),
          },
          views.size()};
}

void listJobs(const Arguments& arguments) {
  const Listing& listing = arguments.listing;
  if (listing.helpFormat) return printColumnNames(tableOf({}, {}, nullptr));
  checkStates(arguments.states);
  const Inputs inputs = loadInputs(arguments.sources, true);
  Planner planner(inputs.policy, inputs.fabric, inputs.state);
  std::vector<JobView> views = viewJobs(inputs, planner);
  const auto needsTurn = [&](const JobView& view) { return view.wait && isListed(view, arguments); };
  if (std::ranges::any_of(views, needsTurn)) foretellTurns(views, planner, inputs.state.now);
  std::erase_if(views, [&](const JobView& view) { return !isListed(view, arguments); });
  std::ranges::sort(views, {}, placeInListing);

  const Table table = tableOf(views, inputs, &planner);
  if (listing.json) {
    const std::vector<std::size_t> rows = listing.order(table);
    return printJson(
        Json::object(), {},
        {{"jobs", rows.size(), [&](std::size_t i) { return jobJson(views[rows[i]], planner); }}});
  }
  const bool hasQueues = !queuesArePartitions(inputs.policy);
  listing.print(
      table,
      {fmt::format("JobID,{},User,ST,Order,Flavor,Domain,Borrows,NodeList(Reason)",
                   hasQueues ? "Queue" : "Partition"),
       fmt::format("JobID,Partition,{}Name,User,State,Order,Position,Priority,Preemptions,TRES,Flavor,Domain,"
                   "Borrows,NodeList(Reason)",
                   hasQueues ? "Queue," : ""),
       "SCOHORT_JOBS_FORMAT"});
}

}  // namespace

Action declareJobs(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  arguments->filter.declare(options);
  options.list("-t,--states", "LIST", arguments->states, "Only jobs in these states: PD, R, S");
  options.list("--flavor", "LIST", arguments->flavors, "Only jobs on these flavors");
  options.flag("-b,--borrowing", arguments->borrowing, "Only jobs whose borrowed quota can be taken back");
  options.flag("--at-risk", arguments->atRisk, "Those, and all others that an owner could preempt");
  options.value("-i,--iterate", "SECONDS", arguments->iterate, "Print it again at this interval");
  arguments->listing.declare(options);
  arguments->sources.declare(options);
  return [arguments] {
    repeatEvery(arguments->iterate, [&] { listJobs(*arguments); });
    return 0;
  };
}

}  // namespace cohort
