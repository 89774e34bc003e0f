// A job's note as the accounting database keeps it for each run, in the AdminComment. It ends with the GRES
// that the run held, which Slurm records only as far as AccountingStorageTRES lists them:
//
//   cohort/1 flavors=a100 held=[gres/gpu=8+gres/gpu:a100=8]
#pragma once

#include "job/note.hpp"

namespace cohort {

// Empty if the note is.
std::string accountingNote(const JobNote& note, const std::vector<Holding>& holdings);
// Whether the comment is such a note and nothing else.
bool isAccountingNote(std::string_view comment);
Resources gresInAccountingNote(std::string_view comment);

}  // namespace cohort
