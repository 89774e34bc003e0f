// The planner's facts as text for people.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/decisions.hpp"

namespace cohort {

// "n[01-04]"
std::string nodeList(const std::vector<NodeId>& ids, const std::vector<Node>& nodes);
std::vector<NodeId> nodesOf(const std::vector<Holding>& holdings);
// "a100", or "a100,spot" if the resources differ.
std::string flavorList(const std::map<std::string, std::string>& flavorOfResource);
// "cpu=16,mem=32G,gres/gpu=2"
std::string tresList(const Resources& resources);
// "CohortQuota: needs 16 gres/gpu of a100, 4 available"
std::string reasonText(const Wait& wait);
// Local time as Slurm writes it, following SLURM_TIME_FORMAT.
std::string timeText(Time time);
// "1 job", "2 jobs"
std::string counted(std::int64_t count, std::string_view noun);
// The login name, or the number if there is none.
const std::string& userName(std::uint32_t uid);

// Whether the locale can show the lines of a tree and the blocks of a bar.
bool showsUnicode();
struct Glyphs {
  std::string_view branch, lastBranch, trunk, own, borrowed, lent, idle;
};
Glyphs glyphs();
// Of the terminal, or COLUMNS. 0 if the output goes elsewhere.
std::size_t terminalWidth();
// Prints `lead` and then the text, which a terminal gets broken at spaces and lined up behind the lead.
void printWrapped(std::string_view lead, std::string_view text);

}  // namespace cohort
