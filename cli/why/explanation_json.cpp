#include "base/text.hpp"
#include "cli/output/answers.hpp"
#include "cli/output/words.hpp"
#include "cli/why/explanation.hpp"

namespace cohort {
namespace {

Json shortageJson(const Shortage& shortage) {
  const Obstacle& obstacle = shortage.obstacle;
  Json json{{"flavor", obstacle.flavor},
            {"reason", codeOf(obstacle.reason)},
            {"message", obstacle.message},
            {"holders", Json::array()}};
  if (!shortage.resource.empty()) json["resource"] = shortage.resource;
  if (obstacle.needed > 0) json.update({{"needed", obstacle.needed}, {"available", obstacle.available}});
  if (shortage.nextEnd < kNever) json["nextEnd"] = shortage.nextEnd;
  for (const Holder& holder : shortage.holders) {
    json["holders"].add({{"partition", holder.partition},
                         {"queue", holder.queue},
                         {"amount", holder.amount},
                         {"borrowed", holder.borrowed},
                         {"jobs", holder.jobs}});
  }
  return json;
}

Json preemptionJson(const JobNote& note) {
  Json json{{"time", note.preemptionTime}, {"cause", note.preemptionCause}};
  if (note.preemptedBy != 0) json.update({{"by", note.preemptedBy}, {"for", note.preemptedFor}});
  return json;
}

void addRuns(const std::vector<EndedRun>& runs, Json& job) {
  job["runs"] = Json::array();
  for (const EndedRun& run : runs) {
    Json& json = job["runs"].add(
        {{"start", run.start}, {"end", run.end}, {"nodelist", run.nodes}, {"resources", run.held}});
    if (!run.preemption) continue;
    job["preempted"] = json["preempted"] =
        run.preemption->preemptionTime != 0 ? preemptionJson(*run.preemption) : Json{{"time", run.end}};
  }
}

void addAbsentNodes(const AbsentNodes& absent, const std::vector<Node>& nodes, Json& job) {
  if (!absent.drained.empty()) job["drained"] = nodeList(absent.drained, nodes);
  if (!absent.down.empty()) job["down"] = nodeList(absent.down, nodes);
  for (const auto& [reservation, ids] : absent.reserved) {
    Json& json = job["reserved"].add({{"nodelist", nodeList(ids, nodes)}});
    if (reservation != nullptr)
      json.update({{"name", reservation->name}, {"start", reservation->start}, {"end", reservation->end}});
  }
}

}  // namespace

Json explanationJson(const JobView& view, const Diagnosis& diagnosis, const std::vector<EndedRun>& runs,
                     const Planner& planner) {
  Json json = jobJson(view, planner);
  Json& obstacles = json["obstacles"] = Json::array();
  for (const Shortage& shortage : diagnosis.shortages) obstacles.add(shortageJson(shortage));
  addAbsentNodes(diagnosis.absent, planner.nodes(), json);
  if (diagnosis.forecast) json["expected"] = forecastJson(*diagnosis.forecast, planner.nodes());
  if (view.start) json.update(victimsJson(*view.start));
  if (!runs.empty()) addRuns(runs, json);
  if (view.info->note.preemptionTime != 0) json["preempted"] = preemptionJson(view.info->note);
  return json;
}

Json explanationJson(const PastJob& job) {
  Json json{{"job", job.id},
            {"label", job.label},
            {"partition", job.partition},
            {"user", job.user},
            {"state", lowercase(job.state)},
            {"preemptions", std::ranges::count_if(
                                job.runs, [](const EndedRun& run) { return run.preemption.has_value(); })}};
  if (!job.queue.empty()) json["queue"] = job.queue;
  addRuns(job.runs, json);
  return json;
}

}  // namespace cohort
