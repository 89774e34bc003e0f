// The engine's side of select_p_job_test.
#pragma once

#include "plugin/slurm/scheduling/selection.hpp"
// Keep this last.
#include "plugin/slurm/entry.hpp"

namespace cohort::slurm {

// The stock plugin's select_p_job_test.
inline ConsTres consTres = nullptr;

// Lets `decide` make its tries, and returns the status for Slurm.
int runSelection(const JobTest& test, void (*decide)(Selection&));

}  // namespace cohort::slurm
