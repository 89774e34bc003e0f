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
// Its two largest units, such as 45s, 37m13s or 2d04h.
std::string briefSpan(double seconds);
// 0, 0.03, 12.5 or 1234.
std::string briefHours(double hours);
// "a, b and 3 more"
std::string few(const std::vector<std::string>& items, std::size_t most);
// For lists with commas, such as a job's partitions. An item is added only once.
bool isInList(std::string_view list, std::string_view item);
void addToList(std::string& list, std::string_view item);

// "1 job", "2 jobs"
std::string counted(std::int64_t count, std::string_view noun);
// The login name, or the number if there is none.
const std::string& userName(std::uint32_t uid);

// Whether a list as in --resource gpu,mem has it. An empty one has all.
bool isAmongResources(std::string_view resource, const std::vector<std::string>& names);

// Whether the locale can show the lines of a tree and the blocks of a bar.
bool showsUnicode();
struct Glyphs {
  std::string_view branch, lastBranch, trunk, own, borrowed, lent, idle, drained;
};
Glyphs glyphs();
// Of the terminal, or COLUMNS. 0 if the output goes elsewhere.
std::size_t terminalWidth();
// Broken at spaces or else commas, into lines of at most this width where that can be done.
std::vector<std::string_view> wrapped(std::string_view text, std::size_t width);
// Prints `lead` and then the text, which a terminal gets broken at spaces and lined up behind the lead.
void printWrapped(std::string_view lead, std::string_view text);

}  // namespace cohort
