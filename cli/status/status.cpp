// scohort status: the cohort tree, with each member's quota and use.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "base/text.hpp"
#include "cli/output/answers.hpp"
#include "cli/output/table.hpp"
#include "cli/output/words.hpp"
#include "cli/status/notes.hpp"

namespace cohort {
namespace {

struct Arguments {
  Sources sources;
  StatusFilter filter;
  Listing listing;
  std::int64_t iterate = 0;
};

struct Row {
  const MemberStatus* status;
  const Usage* usage;  // Null for a member without quota.
  bool opensMember = true;
  bool opensFlavor = true;
  bool hasChildren = false;
};

std::vector<Row> rowsOf(const std::vector<MemberStatus>& shown) {
  std::vector<Row> rows;
  for (const MemberStatus& status : shown) {
    const std::vector<Usage>& pairs = status.member.usage;
    const bool hasChildren =
        &status != &shown.back() && (&status)[1].isLastChild.size() > status.isLastChild.size();
    if (pairs.empty()) rows.push_back({&status, nullptr});
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      rows.push_back(
          {&status, &pairs[i], i == 0, i == 0 || pairs[i - 1].flavor != pairs[i].flavor, hasChildren});
    }
  }
  return rows;
}

std::string treeName(const Row& row) {
  const std::vector<bool>& isLast = row.status->isLastChild;
  std::string text;
  for (std::size_t depth = 0; depth < isLast.size(); ++depth) {
    if (row.opensMember && depth + 1 == isLast.size()) {
      text += isLast[depth] ? glyphs().lastBranch : glyphs().branch;
    } else {
      text += isLast[depth] ? "  " : glyphs().trunk;
    }
  }
  return text +
         (row.opensMember ? row.status->member.name : std::string(row.hasChildren ? glyphs().trunk : " "));
}

// The whole bar is the quota, or the use if that is more. Whatever is not 0 gets at least one block.
std::string bar(const Usage& usage, Amount drained, Amount width) {
  const Amount whole = std::max({usage.total, usage.used, Amount{1}});
  const Amount own = std::min(usage.used, usage.total);
  std::string text;
  int drawn = 0;
  Amount sum = 0;
  const auto draw = [&](Amount amount, std::string_view glyph, bool moreFollows) {
    if (amount <= 0) return;
    sum += amount;
    const auto end = std::max<Amount>((sum * width + whole / 2) / whole, drawn + 1);
    for (; drawn < std::min(end, width - (moreFollows ? 1 : 0)); ++drawn) text += glyph;
  };
  draw(own, glyphs().own, usage.used > own || usage.lent > 0 || drained > 0);
  draw(usage.used - own, glyphs().borrowed, false);
  draw(std::min(usage.lent, whole - usage.used), glyphs().lent, drained > 0);
  draw(drained, glyphs().drained, false);
  for (; drawn < width; ++drawn) text += glyphs().idle;
  return text;
}

double historyOf(const MemberReport& member, const History& history) {
  const History::Averages& averages = member.isQueue ? history.queues : history.cohorts;
  return averages.contains(member.name) ? averages.at(member.name) : 0;
}

class StatusTable {
 public:
  StatusTable(const std::vector<MemberStatus>& shown, const Listing& listing, const Outages& outages,
              const Inputs& inputs)
      : rows_(rowsOf(shown)),
        outages_(outages),
        history_(inputs.state.history),
        exact_(listing.parsable),
        flat_(listing.parsable || !listing.sort.empty()),
        drawn_(!flat_ && terminalWidth() > 0),
        hasPolicy_(inputs.hasPolicy) {}

  // Gives the bars what room a terminal has beside these columns, and says whether that is enough.
  bool fitBars(const std::string& format) {
    const auto room =
        static_cast<Amount>(terminalWidth()) - static_cast<Amount>(widthOf(table(), format)) - 1;
    if (room < 4) return false;
    barWidth_ = std::min<Amount>(room, 20);
    return true;
  }

  Table table() const {
    const auto policy = [this](std::optional<Amount> amount) { return hasPolicy_ ? amount : std::nullopt; };
    return {{
                column("Name", false, [this](const Row& row) { return Entry{nameOf(row)}; }),
                ofMember("Kind", false,
                         [](const MemberReport& of) { return Entry{of.isQueue ? "queue" : "cohort"}; }),
                ofMember("Cohort", false, [](const MemberReport& of) { return Entry{of.parent}; }),
                column("Flavor", false,
                       [this](const Row& row) {
                         return once(row.opensFlavor, {row.usage != nullptr ? row.usage->flavor : ""});
                       }),
                column("Resource", false,
                       [](const Row& row) { return Entry{row.usage != nullptr ? row.usage->resource : ""}; }),
                amount("Quota", [=](const Usage& of) { return policy(of.total); }),
                amount("Nominal", [=](const Usage& of) { return policy(of.nominal); }),
                amount("Configured", [=](const Usage& of) { return policy(of.configured); }),
                amount("Used", [](const Usage& of) { return std::optional(of.used); }),
                amount("Borrowed", [=](const Usage& of) { return policy(of.borrowed); }),
                amount("Lent", [=](const Usage& of) { return policy(of.lent); }),
                amount("Drained", [=, this](const Usage& of) { return policy(outages_.drainedIn(of)); }),
                amount("Available", [=](const Usage& of) { return policy(of.available); }),
                amount("BorrowLimit",
                       [=](const Usage& of) { return policy(of.borrowingLimit.value_or(kMostAmount)); }),
                amount("LendLimit",
                       [=](const Usage& of) { return policy(of.lendingLimit.value_or(kMostAmount)); }),
                ofMember("Weight", true, [this](const MemberReport& of) { return real(of.weight); }),
                ofMember("Share", true, [this](const MemberReport& of) { return real(of.share); }),
                ofMember("History", true,
                         [this](const MemberReport& of) { return real(historyOf(of, history_)); }),
                jobs("Run", &JobCounts::running),
                jobs("Wait", &JobCounts::pending),
                column("Use", false, [this](const Row& row) { return use(row.usage); }),
            },
            rows_.size()};
  }

 private:
  template <typename At>
  Column column(std::string_view name, bool toRight, At at) const {
    return {name, toRight, [this, at](std::size_t row) { return at(rows_[row]); }};
  }

  template <typename At>
  Column ofMember(std::string_view name, bool toRight, At at) const {
    return column(name, toRight,
                  [this, at](const Row& row) { return once(row.opensMember, at(row.status->member)); });
  }

  template <typename At>
  Column amount(std::string_view name, At at) const {
    return column(name, true, [this, at](const Row& row) {
      const std::optional<Amount> amount = row.usage != nullptr ? at(*row.usage) : std::nullopt;
      if (!amount) return Entry{};
      const bool inMebibytes = exact_ && row.usage->resource == kMemory && *amount < kMostAmount;
      return Entry{inMebibytes ? fmt::format("{}M", *amount) : formatAmount(row.usage->resource, *amount),
                   *amount};
    });
  }

  Column jobs(std::string_view name, Count JobCounts::*tally) const {
    return column(name, true, [this, tally](const Row& row) {
      Count count = row.status->jobs.*tally;
      if (row.usage != nullptr) {
        const auto found = row.status->jobsOfFlavor.find(row.usage->flavor);
        count = found == row.status->jobsOfFlavor.end() ? 0 : found->second.*tally;
      }
      return once(row.opensFlavor, {fmt::to_string(count), count});
    });
  }

  // A terminal is spared what the row above has said. Scripts get every field.
  Entry once(bool isFirst, Entry entry) const { return drawn_ && !isFirst ? Entry{" "} : std::move(entry); }

  std::string nameOf(const Row& row) const {
    if (drawn_) return treeName(row);
    return std::string(flat_ ? 0 : row.status->isLastChild.size(), ' ') + row.status->member.name;
  }

  Entry real(double number) const {
    if (!hasPolicy_) return {};
    return {exact_ ? fmt::to_string(number) : fmt::format("{:.4g}", number), number};
  }

  Entry use(const Usage* usage) const {
    if (usage == nullptr || !hasPolicy_) return {};
    return {bar(*usage, outages_.drainedIn(*usage), barWidth_),
            usage->used == 0 ? 0 : static_cast<double>(usage->used) / static_cast<double>(usage->total)};
  }

  std::vector<Row> rows_;
  const Outages& outages_;
  const History& history_;
  bool exact_;
  bool flat_;
  bool drawn_;
  bool hasPolicy_;
  Amount barWidth_ = 10;
};

Json usageJson(const Usage& usage, const Outages& outages, bool hasPolicy) {
  if (!hasPolicy) return {{"used", usage.used}};
  Json json{{"quota", usage.total},
            {"nominal", usage.nominal},
            {"used", usage.used},
            {"borrowed", usage.borrowed},
            {"lent", usage.lent},
            {"available", usage.available},
            {"drained", outages.drainedIn(usage)},
            {"configured", usage.configured}};
  if (usage.borrowingLimit) json["borrowingLimit"] = *usage.borrowingLimit;
  if (usage.lendingLimit) json["lendingLimit"] = *usage.lendingLimit;
  return json;
}

Json memberJson(MemberStatus status, const Outages& outages, const Inputs& inputs) {
  const History& history = inputs.state.history;
  const MemberReport& member = status.member;
  Json json{{"name", member.name},
            {"cohort", member.parent.empty() ? Json() : Json(member.parent)},
            {"running", status.jobs.running},
            {"pending", status.jobs.pending},
            {"flavors", Json::object()}};
  if (inputs.hasPolicy) json.update({{"weight", member.weight}, {"share", shareJson(member.share)}});
  if (inputs.policy.settings.usageHalfLife > 0) json["history"] = historyOf(member, history);
  if (member.isQueue && history.users.contains(member.name)) json["users"] = history.users.at(member.name);
  for (const Usage& usage : member.usage) {
    Json& flavor = json["flavors"][usage.flavor];
    flavor["running"] = status.jobsOfFlavor[usage.flavor].running;
    flavor["pending"] = status.jobsOfFlavor[usage.flavor].pending;
    flavor["resources"][usage.resource] = usageJson(usage, outages, inputs.hasPolicy);
  }
  return json;
}

Json statusJson(const std::vector<MemberStatus>& shown, const Outages& outages, const Inputs& inputs) {
  std::vector<MemberReport> members;
  for (const MemberStatus& status : shown) {
    if (inputs.hasPolicy) members.push_back(status.member);
  }
  Json json = sharesAndAvailable(members);
  json["queues"] = json["cohorts"] = json["loans"] = Json::array();
  for (const Loan* loan : loansShown(shown, inputs)) {
    json["loans"].add({{"name", loan->name},
                       {"from", loan->from},
                       {"to", loan->to},
                       {"flavor", loan->flavor},
                       {"resources", loan->resources},
                       {"start", loan->start},
                       {"end", loan->end < kNever ? Json(loan->end) : Json()}});
  }
  for (const MemberStatus& status : shown) {
    json[status.member.isQueue ? "queues" : "cohorts"].add(memberJson(status, outages, inputs));
  }
  if (inputs.hasPolicy) json["mode"] = inputs.policy.settings.observeOnly ? "Observe" : "Enforce";
  return json;
}

void printKey(bool withDrained) {
  const Glyphs key = glyphs();
  std::cout << fmt::format("{} own quota in use   {} borrowed   {} lent   {}{} idle\n", key.own, key.borrowed,
                           key.lent, withDrained ? fmt::format("{} drained   ", key.drained) : "", key.idle);
}

std::string usualFormat(const std::vector<MemberStatus>& shown, const Inputs& inputs) {
  if (!inputs.hasPolicy) return "Name,Flavor,Resource,Used,Run,Wait";
  const auto hasMoved = [](const MemberStatus& status) {
    return std::ranges::any_of(status.member.usage,
                               [](const Usage& of) { return of.configured != of.nominal; });
  };
  return fmt::format("Name,Flavor,Resource,Quota,{}Used,Borrowed,Lent,Share,Run,Wait",
                     std::ranges::any_of(shown, hasMoved) ? "Configured," : "");
}

void showStatus(const Arguments& arguments) {
  const Listing& listing = arguments.listing;
  if (listing.helpFormat) return printColumnNames(StatusTable({}, listing, {}, {}).table());
  const Inputs inputs = loadInputs(arguments.sources, true);
  std::optional<Planner> planner;
  if (inputs.hasPolicy) planner.emplace(inputs.policy, inputs.fabric, inputs.state);
  const std::vector<MemberReport> members = planner ? planner->report() : reportWithoutPolicy(inputs);
  const Outages outages(members, inputs);
  const std::vector<MemberStatus> shown =
      membersShown(members, inputs, planner ? &*planner : nullptr, arguments.filter);
  if (listing.json) return printJson(statusJson(shown, outages, inputs));

  const std::string usual = usualFormat(shown, inputs);
  const bool forPeople = planner && !listing.parsable && listing.format.empty();
  StatusTable table(shown, listing, outages, inputs);
  const bool withBars = forPeople && !listing.detailed && table.fitBars(usual);
  listing.print(table.table(),
                {usual + (withBars ? ",Use" : ""),
                 "Name,Cohort,Flavor,Resource,Quota,Used,Borrowed,Lent,Available,BorrowLimit,LendLimit,"
                 "Weight,Share,Run,Wait",
                 "SCOHORT_STATUS_FORMAT"});
  if (!forPeople || listing.noHeader) return;
  const std::vector<std::string> notes = notesOn(shown, outages, inputs);
  if (withBars || !notes.empty()) std::cout << '\n';
  if (withBars) printKey(!outages.all().empty());
  for (const std::string& note : notes) printWrapped("", note);
}

}  // namespace

Action declareStatus(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  arguments->filter.jobs.declare(options);
  options.list("--flavor", "LIST", arguments->filter.flavors, "Only these flavors");
  options.list("-r,--resource", "LIST", arguments->filter.resources, "Only these resources, such as gpu");
  options.flag("--active", arguments->filter.onlyActive, "Only queues and flavors that have jobs");
  options.value("-d,--depth", "LEVELS", arguments->filter.depth, "Only so many levels of the tree");
  options.value("-i,--iterate", "SECONDS", arguments->iterate, "Print it again at this interval");
  arguments->listing.declare(options);
  arguments->sources.declare(options);
  return [arguments] {
    repeatEvery(arguments->iterate, [&] { showStatus(*arguments); });
    return 0;
  };
}

}  // namespace cohort
