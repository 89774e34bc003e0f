// The rows of `scohort report`, in each of its forms.
#pragma once

#include "cli/output/json.hpp"
#include "cli/output/table.hpp"
#include "cli/report/hours.hpp"
#include "cli/trace/distribution.hpp"

namespace cohort {

struct ReportRow {
  std::string period;  // Empty unless periods are asked for.
  HoursKey key;
  Hours hours;  // Without its waits.
  Distribution waits;
  bool hasQuota = true;  // An account or a user has none, and so lends nothing.
};

// With `exact`, in plain hours and seconds.
Table reportTable(const std::vector<ReportRow>& rows, bool exact);
Json reportJson(const ReportRow& row);
// With the keys of the JSON as its header. No cell is taken for a formula.
std::string reportCsv(const std::vector<ReportRow>& rows, bool withPeriods, bool withHeader);

}  // namespace cohort
