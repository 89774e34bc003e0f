#include "cli/trace/sacct_row.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/input.hpp"
#include "base/text.hpp"

namespace cohort {
namespace {

using Syntax = SacctSyntax;

constexpr auto kHeadings = std::to_array<SacctHeading>({
    {"JobID", Syntax::Id, SacctColumn::JobID},
    {"JobIDRaw", Syntax::Id, SacctColumn::JobIDRaw},
    {"Partition", Syntax::Name, SacctColumn::Partition},
    {"Account", Syntax::Name, SacctColumn::Account},
    {"QOS", Syntax::Name, SacctColumn::QOS},
    {"Group", Syntax::Name, SacctColumn::Group},
    {"User", Syntax::Name, SacctColumn::User},
    {"Submit", Syntax::Moment, SacctColumn::Submit},
    {"Eligible", Syntax::Moment, SacctColumn::Eligible},
    {"Start", Syntax::Moment, SacctColumn::Start},
    {"End", Syntax::Moment, SacctColumn::End},
    {"Elapsed", Syntax::Span, SacctColumn::Elapsed},
    {"ElapsedRaw", Syntax::Number, SacctColumn::ElapsedRaw},
    {"Timelimit", Syntax::Span, SacctColumn::Timelimit},
    {"TimelimitRaw", Syntax::Span, SacctColumn::TimelimitRaw},
    {"NNodes", Syntax::Number, SacctColumn::NNodes},
    {"AllocNodes", Syntax::Number, SacctColumn::AllocNodes},
    {"AllocCPUS", Syntax::Number, SacctColumn::AllocCPUS},
    {"NCPUS", Syntax::Number, SacctColumn::NCPUS},
    {"ReqCPUS", Syntax::Number, SacctColumn::ReqCPUS},
    {"AllocTRES", Syntax::Tres, SacctColumn::AllocTRES},
    {"ReqTRES", Syntax::Tres, SacctColumn::ReqTRES},
    {"AllocGRES", Syntax::Any, SacctColumn::AllocGRES},
    {"ReqGRES", Syntax::Any, SacctColumn::ReqGRES},
    {"State", Syntax::State, SacctColumn::State},
    {"NodeList", Syntax::Any, SacctColumn::NodeList},
    {"Constraints", Syntax::Features, SacctColumn::Constraints},
    {"AdminComment", Syntax::FreeText, SacctColumn::AdminComment},
    {"SystemComment", Syntax::FreeText, SacctColumn::SystemComment},
    {"Cluster", Syntax::Name},
    {"Comment", Syntax::FreeText},
    {"Container", Syntax::FreeText},
    {"Extra", Syntax::FreeText},
    {"JobName", Syntax::FreeText},
    {"Licenses", Syntax::FreeText},
    {"Reservation", Syntax::FreeText},
    {"StdErr", Syntax::FreeText},
    {"StdIn", Syntax::FreeText},
    {"StdOut", Syntax::FreeText},
    {"SubmitLine", Syntax::FreeText},
    {"WCKey", Syntax::FreeText},
    {"WorkDir", Syntax::FreeText},
});

bool isUnset(std::string_view text) {
  if (!text.empty() && text[0] >= '0' && text[0] <= '9') return false;
  const std::string word = lowercase(text);
  return word.empty() || word == "none" || word == "unknown";
}

}  // namespace

SacctHeading headingNamed(std::string_view name) {
  std::string key = lowercase(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '#'; });
  const auto* found =
      std::ranges::find(kHeadings, key, [](const auto& each) { return lowercase(each.name); });
  return found != kHeadings.end() ? *found : SacctHeading();
}

template <typename Value>
Value SacctRow::checked(std::optional<Value> value, Cell cell, std::string_view expected) const {
  if (value) return std::move(*value);
  fail(fmt::format("{} is {}; expected {}",
                   std::ranges::find(kHeadings, cell.column, &SacctHeading::column)->name, quoted(cell.text),
                   expected));
}

bool SacctRow::has(Columns columns) const {
  return std::ranges::any_of(
      columns, [&](SacctColumn each) { return cells_[static_cast<std::size_t>(each)].has_value(); });
}

SacctRow::Cell SacctRow::cell(Columns columns) const {
  for (const SacctColumn column : columns) {
    const std::string_view text = cells_[static_cast<std::size_t>(column)].value_or("");
    if (!text.empty()) return {column, text};
  }
  return {*columns.begin(), ""};
}

bool SacctRow::isStep() const {
  return cell({SacctColumn::JobID, SacctColumn::JobIDRaw}).text.find('.') != std::string_view::npos;
}

bool SacctRow::stateIs(std::initializer_list<std::string_view> states) const {
  const std::string state = lowercase(text(SacctColumn::State));
  return std::ranges::any_of(states, [&](std::string_view each) { return state.starts_with(each); });
}

std::optional<Time> SacctRow::time(Columns columns) const {
  for (const SacctColumn column : columns) {
    if (isUnset(text(column))) continue;
    return checked(parseTraceTime(text(column)), cell({column}),
                   "a time such as 2026-05-01T09:30:00, with the year first");
  }
  return std::nullopt;
}

std::optional<Amount> SacctRow::count(Columns columns) const {
  const Cell found = cell(columns);
  if (found.text.empty()) return std::nullopt;
  return checked(parseTraceCount(found.text), found, "a whole number");
}

std::optional<Time> SacctRow::elapsed() const {
  using enum SacctColumn;
  if (const auto seconds = count({ElapsedRaw})) return std::min(*seconds, kLongestTime);
  if (text(Elapsed).empty()) return std::nullopt;
  return checked(parseTraceSpan(text(Elapsed)), cell({Elapsed}), "a duration such as 1-02:30:00");
}

Time SacctRow::timeLimit() const {
  using enum SacctColumn;
  const Cell found = cell({Timelimit, TimelimitRaw});
  const std::string word = lowercase(found.text);
  if (isUnset(word) || word == "unlimited" || word == "partition_limit" || word == "invalid") return kNever;
  const Time limit = found.column == Timelimit
                         ? checked(parseTraceSpan(found.text), found, "a duration such as 1-02:30:00")
                         : 60 * count({TimelimitRaw}).value_or(0);
  return limit > 0 ? limit : kNever;
}

Resources SacctRow::tres(Columns columns, Rounded rounded) const {
  const Cell found = cell(columns);
  return checked(parseTres(found.text, rounded), found, "a list such as cpu=8,gres/gpu=2,mem=32G");
}

// Before Slurm 20.11, GRES had columns of their own, such as "gpu:2" or "gpu:v100:2".
Amount SacctRow::gpusOf(SacctColumn column) const {
  Amount gpus = 0;
  for (const std::string_view item : splitAtAny(text(column), ",")) {
    if (item != "gpu" && !item.starts_with("gpu:")) continue;
    gpus = std::min(gpus + parseTraceCount(splitAtAny(item, ":").back()).value_or(1), kMostAmount);
  }
  return gpus;
}

Resources SacctRow::totals(Rounded rounded) const {
  using enum SacctColumn;
  Resources totals = tres({AllocTRES, ReqTRES}, rounded);
  if (!totals.contains("node")) totals["node"] = count({NNodes, AllocNodes}).value_or(0);
  if (!totals.contains(kCpu))
    totals.emplace(kCpu, std::max<Amount>(1, count({AllocCPUS, NCPUS, ReqCPUS}).value_or(1)));
  // AllocGRES is the job's total, and ReqGRES is for each node.
  const Amount gpus =
      gpusOf(AllocGRES) > 0 ? gpusOf(AllocGRES) : times(gpusOf(ReqGRES), std::max<Amount>(totals["node"], 1));
  if (gpus > 0) totals.emplace(kGpu, gpus);
  return totals;
}

void SacctRow::fail(const std::string& cause) const { throw InputError(path_, line_, cause); }

}  // namespace cohort
