#include "cli/output/answers.hpp"

#include <cmath>
#include <utility>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "cli/output/words.hpp"

namespace cohort {

Json shareJson(double share) { return std::isinf(share) ? Json("inf") : Json(share); }

Json sharesAndAvailable(const std::vector<MemberReport>& members) {
  Json shares{{"queues", Json::object()}, {"cohorts", Json::object()}};
  Json available = Json::object();
  for (const MemberReport& member : members) {
    shares[member.isQueue ? "queues" : "cohorts"][member.name] = shareJson(member.share);
    if (!member.isQueue) continue;
    Json& pairs = available[member.name] = Json::object();
    for (const Usage& usage : member.usage) {
      if (usage.listed) pairs[usage.flavor][usage.resource] = usage.available;
    }
  }
  return {{"shares", std::move(shares)}, {"available", std::move(available)}};
}

Json waitJson(const Wait& wait) {
  Json json{{"reason", codeOf(wait.reason)}, {"message", wait.message}};
  if (wait.permanent) json["permanent"] = true;
  return json;
}

Json victimsJson(const Start& start) {
  Json json{{"preempt", Json::array()}};
  for (const Victim& victim : start.victims) {
    json[victim.awaited ? "await" : "preempt"].add(victim.job);
    json["causes"][std::to_string(victim.job)] = nameOf(victim.cause);
  }
  return json;
}

Json startJson(const Start& start, const std::vector<Node>& nodes) {
  Json json{{"job", start.job},         {"partition", start.partition}, {"queue", start.queue},
            {"flavors", start.flavors}, {"borrowing", start.borrowing}, {"nodes", Json::object()}};
  for (const Holding& holding : start.holdings) json["nodes"][nodes[holding.node].name] = holding.tasks;
  json.update(victimsJson(start));
  return json;
}

Json forecastJson(const Forecast& forecast, const std::vector<Node>& nodes) {
  Json names = Json::array();
  for (const NodeId node : forecast.nodes) names.add(nodes[node].name);
  return {{"job", forecast.job}, {"time", forecast.time}, {"nodes", std::move(names)}};
}

Json jobJson(const JobView& view, const Planner& planner) {
  const JobInfo& info = *view.info;
  Json json{{"job", info.id},
            {"label", info.label},
            {"partition", info.partition},
            {"state", lowercase(info.state)},
            {"preemptions", view.job != nullptr ? view.job->preemptions : info.note.preemptions}};
  if (!info.queue.empty()) json["queue"] = info.queue;
  if (info.uid || !info.user.empty()) json.update({{"user", info.user}, {"account", info.account}});
  if (info.uid) json["name"] = info.name;
  if (view.job != nullptr)
    json.update({{"priority", view.job->variant().priority}, {"resources", totalOf(*view.job)}});
  if (view.position > 0) json["position"] = view.position;
  if (view.risk > 0) json["risk"] = view.risk;
  if (view.turn > 0) json["order"] = view.turn;
  if (info.pending()) {
    std::string_view message = view.reason;
    json["reason"] = view.reason.starts_with("Cohort") ? takeField(message, ":") : std::exchange(message, "");
    json["message"] = message.substr(message.starts_with(' ') ? 1 : 0);
    if (view.wait && view.wait->permanent) json["permanent"] = true;
  }
  if (view.start || (view.job != nullptr && view.job->running)) {
    json.update({{"flavors", view.flavors}, {"borrowing", view.borrowing}, {"nodes", Json::object()}});
    for (const Holding& holding : view.holdings)
      json["nodes"][planner.nodes()[holding.node].name] = holding.tasks;
    if (const auto domain = domainOf(view.holdings, planner))
      json["domain"] = {{"level", domain->level}, {"name", domain->name}};
  }
  return json;
}

}  // namespace cohort
