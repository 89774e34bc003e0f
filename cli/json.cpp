#include "cli/json.hpp"

#include <cmath>
#include <iostream>

#include "cli/command.hpp"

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

Json forecastJson(const Forecast& forecast, const std::vector<Node>& nodes) {
  Json names = Json::array();
  for (const NodeId node : forecast.nodes) names.push_back(nodes[node].name);
  return {{"job", forecast.job}, {"time", forecast.time}, {"nodes", std::move(names)}};
}

void printJson(Json answer) {
  answer["meta"] = {{"schema", "scohort/v1"}, {"version", COHORT_VERSION}};
  answer["errors"] = Json::array();
  answer["warnings"] = warningsSoFar();
  std::cout << answer.dump(1, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace cohort
