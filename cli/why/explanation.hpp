// The answers of `scohort why`, in words and as JSON.
#pragma once

#include "cli/output/json.hpp"
#include "cli/why/diagnosis.hpp"
#include "cli/why/past.hpp"

namespace cohort {

// Of a job that slurmctld knows. `runs` are its earlier ones, as far as the accounting database has them.
void printExplanation(const JobView& view, const Diagnosis& diagnosis, const std::vector<EndedRun>& runs,
                      const Inputs& inputs, const Planner& planner);
Json explanationJson(const JobView& view, const Diagnosis& diagnosis, const std::vector<EndedRun>& runs,
                     const Planner& planner);

// Of one that it has forgotten.
void printExplanation(const PastJob& job, const Inputs& inputs);
Json explanationJson(const PastJob& job);

}  // namespace cohort
