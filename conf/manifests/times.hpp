// Times and spans of time as manifests write them. Each reader throws InputError.
#pragma once

#include <string>

#include "base/resources.hpp"
#include "conf/document.hpp"

namespace cohort {

// As for --time.
Time readDuration(const Value& value);
// The same, or UNLIMITED for kNever.
Time readDurationOrUnlimited(const Value& value);
// As Kubernetes writes it, such as 168h or 1h30m. Rounded up to seconds.
Time readGoDuration(const Value& value);

// A date, with or without a time of day, as in RFC 3339. Without a zone it is local.
Time readTimestamp(const Value& value);
// In UTC, as readTimestamp() reads it.
std::string timestampText(Time time);

}  // namespace cohort
