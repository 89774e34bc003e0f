// Slurm's accounting database, as sacct prints it: a row for each run of a job.
#pragma once

#include "cli/trace/sacct_table.hpp"
#include "job/note.hpp"

namespace cohort {

// Runs sacct for all users' runs with these further options, and visits the rows as they come. Throws if it
// fails.
void querySacct(const std::vector<std::string>& options, const SacctTable::Visit& onRow);

// The same for an export of any size.
void readSacctFile(const std::string& path, const SacctTable::Visit& onHeader, const SacctTable::Visit& onRow,
                   const std::function<void(std::size_t bytes)>& progress);

// What the plugin had noted on the job when this run ended.
JobNote noteOf(const SacctRow& row);
// With the GRES that only the note tells of.
Resources heldIn(const SacctRow& row);
// A victim that leaves by itself within its grace time may end in any state, but one that completed lost
// nothing.
bool endedInPreemption(const SacctRow& row, const JobNote& note, Time start);

// As sacct reads the value of -S. Throws if it cannot.
Time parseSacctTime(const std::string& text);

}  // namespace cohort
