// Days, weeks and months of the local calendar.
#pragma once

#include <string>
#include <vector>

#include "base/resources.hpp"

namespace cohort {

enum class Period : std::uint8_t { Whole, Day, Week, Month };

// The start of the period that holds this time, or of one so many later. Weeks begin on Monday.
Time startOf(Period period, Time time, int later = 0);

// `from`, each start of a period in between, and `until`. Throws if there are too many.
std::vector<Time> boundsOf(Period period, Time from, Time until);

// "2026-05" for a month, and otherwise the first day, as in "2026-05-04".
std::string labelOf(Period period, Time time);

}  // namespace cohort
