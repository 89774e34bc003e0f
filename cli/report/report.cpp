// scohort report: what each team got over a period, and what it cost them.
#include <fmt/core.h>

#include <ctime>
#include <iostream>
#include <set>

#include "base/text.hpp"
#include "cli/inputs.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/page.hpp"
#include "cli/output/progress_line.hpp"
#include "cli/output/words.hpp"
#include "cli/policy_in_force.hpp"
#include "cli/report/periods.hpp"
#include "cli/report/rows.hpp"
#include "cli/report/timesheets.hpp"
#include "cli/trace/accounting.hpp"

namespace cohort {
namespace {

constexpr const char* kBody =
#include "cli/report/report.html.inc"
    ;

struct Arguments {
  Sources sources;
  std::string trace;
  std::string start;
  std::string end;
  std::string by = "Queue";
  std::string period;
  std::vector<std::string> resources;
  Listing listing;
  bool csv = false;
  std::string html;
  std::string chartJs = kUsualChartJs;
};

struct Span {
  Time from = 0;
  Time until = 0;
};

Period periodOf(const Arguments& arguments) {
  return arguments.period == "Day"     ? Period::Day
         : arguments.period == "Week"  ? Period::Week
         : arguments.period == "Month" ? Period::Month
                                       : Period::Whole;
}

Span spanOf(const Arguments& arguments) {
  const Time now = std::time(nullptr);
  Span span;
  span.until = !arguments.end.empty()    ? parseSacctTime(arguments.end)
               : arguments.start.empty() ? startOf(Period::Month, now)
                                         : now;
  span.from =
      !arguments.start.empty() ? parseSacctTime(arguments.start) : startOf(Period::Month, span.until - 1);
  if (arguments.trace.empty()) span.until = std::min(span.until, now);
  if (span.from >= span.until) {
    throw std::runtime_error(fmt::format("the report would begin at {}, and end before that, at {}",
                                         timeText(span.from), timeText(span.until)));
  }
  return span;
}

// sacct and slurmdbd hold a whole answer in memory, so it is asked for a month at a time.
void readDatabase(Span span, PastRuns& past) {
  const std::vector<Time> bounds = boundsOf(Period::Month, span.from, span.until);
  ProgressLine progress;
  for (std::size_t i = 0; i + 1 < bounds.size(); ++i) {
    progress.show("Reading the accounting database", static_cast<double>(i),
                  static_cast<double>(bounds.size() - 1));
    querySacct({fmt::format("--starttime=uts{}", bounds[i]), fmt::format("--endtime=uts{}", bounds[i + 1])},
               [&](const SacctRow& row) { past.add(row, i == 0 ? 0 : bounds[i]); });
  }
}

void readTrace(const Arguments& arguments, PastRuns& past) {
  const auto checkHeader = [&](const SacctRow& header) {
    PastRuns::requireColumns(header);
    if (arguments.by == "User" && !header.has({SacctColumn::User})) header.fail("the header lacks User");
    if (arguments.by == "Account" && !header.has({SacctColumn::Account}))
      header.fail("the header lacks Account");
    if (!header.has({SacctColumn::State})) warn("without State in the export, no preemption is known");
  };
  std::error_code hasNoSize;
  const auto size = static_cast<double>(std::filesystem::file_size(arguments.trace, hasNoSize));
  ProgressLine progress;
  readSacctFile(
      arguments.trace, checkHeader, [&](const SacctRow& row) { past.add(row); },
      [&](std::size_t bytes) {
        progress.show("Reading " + arguments.trace, static_cast<double>(bytes), size);
      });
}

// An export of other times is more likely meant whole than as an empty report of last month.
void widenToTrace(const std::vector<PastRun>& runs, Span& span) {
  Span whole{kNever, 0};
  for (const PastRun& run : runs) {
    if (run.start < span.until && run.end > span.from && run.end < kNever) return;
    whole = {std::min(whole.from, run.start), std::max(whole.until, run.end < kNever ? run.end : run.start)};
  }
  if (whole.from >= whole.until) return;
  span = whole;
  warn("the export has no run of last month, so the report covers all of it");
}

// Moves the start to when the first policy came into force.
std::vector<DatedPolicy> policiesOf(const Inputs& inputs, Span& span) {
  const auto history = !inputs.isWhatIf && inputs.cluster ? historyOf(*inputs.cluster) : std::nullopt;
  if (!history || history->versions().empty()) {
    if (!inputs.isWhatIf) warn("earlier policies are unknown, so today's is taken to have held throughout");
    return {{0, [&inputs] { return inputs.policy; }}};
  }
  if (const Time first = history->versions().front().since; first > span.from) {
    span.from = std::min(first, span.until);
    warn(fmt::format(
        "{} before {}, and the report leaves that time out; with --policy, one policy holds throughout",
        history->isCut() ? "only slurmctld's own machine has the policies from" : "no policy was in force",
        timeText(first)));
  }
  const auto shared = std::make_shared<const PolicyHistory>(*history);
  std::vector<DatedPolicy> policies;
  for (const PolicyHistory::Version& version : shared->versions())
    policies.push_back({version.since, [shared, &version] { return shared->policyOf(version); }});
  return policies;
}

void warnOfUnrecordedGres(const PastRuns& past, const Policy& policy) {
  const auto hasGres = [](const RunAllocation& each) {
    return std::ranges::any_of(each.totals,
                               [](const auto& entry) { return entry.first.starts_with("gres/"); });
  };
  const auto coversGpus = [](const ClusterQueue& queue) {
    return std::ranges::any_of(queue.resourceGroups, [](const ResourceGroup& group) {
      return std::ranges::count(group.coveredResources, kGpu) > 0;
    });
  };
  if (!past.runs().empty() && std::ranges::none_of(past.allocations(), hasGres) &&
      std::ranges::any_of(policy.queues, coversGpus))
    warn("no run held a GPU; Slurm records them only if AccountingStorageTRES lists gres/gpu");
}

std::vector<ReportRow> rowsOf(const PastRuns& past, TimesheetRequest request, Span span, Period period,
                              const Arguments& arguments) {
  if (span.from == span.until) return {};
  ProgressLine progress;
  request.bounds = boundsOf(period, span.from, span.until);
  request.progress = [&](Time reached) {
    progress.show("Adding up", static_cast<double>(reached - span.from),
                  static_cast<double>(span.until - span.from));
  };
  std::vector<Timesheet> sheets = timesheetsOf(past, request);
  std::vector<ReportRow> rows;
  for (std::size_t i = 0; i < sheets.size(); ++i) {
    for (auto& [key, hours] : sheets[i]) {
      if (!isAmongResources(key.resource, arguments.resources)) continue;
      const Distribution waits = distributionOf(std::move(hours.waits));
      rows.push_back({period == Period::Whole ? "" : labelOf(period, request.bounds[i]), key,
                      std::move(hours), waits, request.groupBy != GroupBy::Holder});
    }
  }
  return rows;
}

Json jsonOf(const std::vector<ReportRow>& rows) {
  Json json = Json::array();
  for (const ReportRow& row : rows) json.add(reportJson(row));
  return json;
}

// A chart over time needs periods, even if none are asked for.
Period chartPeriodOf(Span span, Period asked) {
  const Time days = (span.until - span.from) / 86400;
  return asked != Period::Whole ? asked
         : days <= 62           ? Period::Day
         : days <= 200          ? Period::Week
                                : Period::Month;
}

void print(std::vector<ReportRow> rows, Span span, const Arguments& arguments) {
  const Listing& listing = arguments.listing;
  std::vector<ReportRow> sorted;
  for (const std::size_t row : listing.order(reportTable(rows, true))) sorted.push_back(rows[row]);
  if (listing.json)
    return printJson(
        {{"start", span.from}, {"end", span.until}, {"by", arguments.by}, {"rows", jsonOf(sorted)}});
  if (arguments.csv)
    return void(std::cout << reportCsv(sorted, !arguments.period.empty(), !listing.noHeader));
  const bool forPeople = !listing.parsable && !listing.noHeader;
  const bool hasQuota = arguments.by == "Queue" || arguments.by == "Cohort";
  const std::string usual = fmt::format("{}Name,Flavor,Resource,{},Lost,Victims,Wait,P95,Owed",
                                        arguments.period.empty() ? "" : "Period,",
                                        hasQuota ? "Quota,Own,Borrowed,Lent" : "Own,Borrowed");
  if (forPeople)
    std::cout << fmt::format("Resource-hours from {} to {}\n\n", timeText(span.from), timeText(span.until));
  listing.print(reportTable(rows, listing.parsable), {usual, usual + ",Starts", "SCOHORT_REPORT_FORMAT"});
  if (!forPeople) return;
  std::cout << '\n';
  printWrapped("",
               "LOST ran in preempted runs, and is part of OWN and BORROWED. WAIT is the mean. OWED is the "
               "longest that a job waited while it fitted its queue's unused quota.");
}

void report(const Arguments& arguments) {
  if (arguments.listing.helpFormat) return printColumnNames(reportTable({}, false));
  if (int{arguments.csv} + int{arguments.listing.json} + int{!arguments.html.empty()} > 1)
    throw std::runtime_error("choose one of --csv, --json and --html");
  Span span = spanOf(arguments);
  const Inputs inputs = loadInputs(arguments.sources);
  if (arguments.trace.empty() && inputs.cluster && !inputs.cluster->hasAccounting)
    throw std::runtime_error("this cluster has no accounting database; name an export of sacct with --trace");
  const std::string chartJs = arguments.html.empty() ? "" : readChartJs(arguments.chartJs);
  OutputFile page(arguments.html, {arguments.trace, arguments.sources.policy, arguments.sources.state});

  PastRuns past(inputs.state);
  if (!arguments.trace.empty()) readTrace(arguments, past);
  if (!arguments.trace.empty() && past.runs().empty())
    warn("the export has no run; rows whose id has a point are steps, and do not count");
  if (!arguments.trace.empty() && arguments.start.empty() && arguments.end.empty())
    widenToTrace(past.runs(), span);
  const TimesheetRequest request{.policies = policiesOf(inputs, span),
                                 .groupBy = arguments.by == "Queue"    ? GroupBy::Queue
                                            : arguments.by == "Cohort" ? GroupBy::Cohort
                                                                       : GroupBy::Holder,
                                 .holder = arguments.by == "Account" ? &RunOwner::account : &RunOwner::user,
                                 .accountParents = inputs.state.accountParents};
  if (arguments.trace.empty() && span.from < span.until) readDatabase(span, past);
  past.sort();
  warnOfUnrecordedGres(past, inputs.policy);

  const Period period = periodOf(arguments);
  if (!page) return print(rowsOf(past, request, span, period, arguments), span, arguments);
  const Json data{{"from", timeText(span.from)},
                  {"until", timeText(span.until)},
                  {"by", arguments.by},

                  {"totals", jsonOf(rowsOf(past, request, span, Period::Whole, arguments))},
                  {"periods", jsonOf(rowsOf(past, request, span, chartPeriodOf(span, period), arguments))},
                  {"warnings", warningsSoFar()}};
  page.stream() << pageOf(kBody, data, chartJs);
  page.flush();
}

}  // namespace

Action declareReport(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  options.value("--start", "TIME", arguments->start, "As for sacct; by default last month's first day");
  options.value("--end", "TIME", arguments->end, "By default last month's end, or after --start now");
  options.value("--by", "GROUP", arguments->by, "Queue (the default), Cohort, Account or User");
  options.restrict("--by", {"Queue", "Cohort", "Account", "User"});
  options.value("--period", "PERIOD", arguments->period, "A row for each Day, Week or Month");
  options.restrict("--period", {"Day", "Week", "Month"});
  options.list("-r,--resource", "LIST", arguments->resources, "Only these resources, such as gpu");
  options.flag("--csv", arguments->csv, "Print CSV");
  options.value("--html", "FILE", arguments->html, "Write a page with charts");
  options.value("--chart-js", "FILE", arguments->chartJs, "The chart.min.js that the page includes");
  arguments->listing.declare(options);
  options.value("--trace", "FILE", arguments->trace, "Runs from 'sacct -a -X -D -P', not the database");
  options.value("--policy", "FILE", arguments->sources.policy, "A policy that holds throughout");
  options.value("--state", "FILE", arguments->sources.state, "Nodes from 'scohort dump', not the live ones");
  return [arguments] {
    report(*arguments);
    return 0;
  };
}

}  // namespace cohort
