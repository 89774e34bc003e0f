// What the --json answers share. docs/scohort.1 describes them.
#pragma once

#include "cli/jobs/job_views.hpp"
#include "cli/output/json.hpp"

namespace cohort {

// A number, or "inf".
Json shareJson(double share);
// An object with "shares" and "available".
Json sharesAndAvailable(const std::vector<MemberReport>& members);
// An object with "reason" and "message".
Json waitJson(const Wait& wait);
// An object with "preempt", and where they apply "await" and "causes".
Json victimsJson(const Start& start);
// The same with the job, and where it starts.
Json startJson(const Start& start, const std::vector<Node>& nodes);

// An object with "job", "time" and "nodes".
Json forecastJson(const Forecast& forecast, const std::vector<Node>& nodes);
// What `jobs` and `why` both say of a job.
Json jobJson(const JobView& view, const Planner& planner);

}  // namespace cohort
