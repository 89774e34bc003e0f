// scohort topology: the tree of switches, nodes, sockets and NUMA nodes, with the use of each domain.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <functional>
#include <iostream>

#include "base/text.hpp"
#include "cli/inputs.hpp"
#include "cli/output/json.hpp"
#include "cli/output/table.hpp"
#include "cli/output/words.hpp"
#include "cli/topology/discover.hpp"
#include "cli/topology/domain_use.hpp"

namespace cohort {
namespace {

struct Arguments {
  Sources sources;
  Listing listing;
  std::string level;
  std::string name;
  std::string hwloc;
  bool levels = false;
  bool discover = false;
};

struct Row {
  const DomainUse* domain;
  std::string parent;
  std::string lines;  // Of the tree, before the name.
};

void addRows(const DomainUse& domain, const std::string& indent, std::vector<Row>& rows) {
  const Glyphs key = glyphs();
  for (const DomainUse& child : domain.children) {
    const bool isLast = &child == &domain.children.back();
    rows.push_back({&child, domain.name, fmt::format("{}{}", indent, isLast ? key.lastBranch : key.branch)});
    addRows(child, fmt::format("{}{}", indent, isLast ? "  " : key.trunk), rows);
  }
}

Entry fraction(Gauge gauge) {
  if (gauge.total == 0) return {};
  return {fmt::format("{}/{}", gauge.used, gauge.total),
          static_cast<double>(gauge.used) / static_cast<double>(gauge.total)};
}

// Of the GPUs, where there are any. Only an idle domain gets an empty bar, and only a full one a full bar.
Entry bar(const DomainUse& domain) {
  constexpr Amount kWidth = 16;
  const Gauge gauge = domain.gpus.total > 0 ? domain.gpus : domain.cpus;
  Amount filled = gauge.used == 0 ? 0 : kWidth;
  if (gauge.used > 0 && gauge.used < gauge.total)
    filled = std::max<Amount>(gauge.used * kWidth / gauge.total, 1);
  std::string text;
  const Amount drained = gauge.drained == 0 ? 0 : (gauge.drained * kWidth + gauge.total - 1) / gauge.total;
  for (Amount at = 0; at < kWidth; ++at) {
    text += at < filled ? glyphs().own : at < kWidth - drained ? glyphs().idle : glyphs().drained;
  }
  return {text, fraction(gauge).number};
}

using LevelName = std::function<const std::string&(int level)>;

Table tableOf(const std::vector<Row>& rows, const LevelName& levelName, const std::vector<Node>& nodes,
              bool drawn) {
  const auto column = [&](std::string_view name, bool toRight, auto at) {
    return Column{name, toRight, [&rows, at](std::size_t row) { return at(*rows[row].domain); }};
  };
  return {
      {
          {"Domain", false,
           [&rows, drawn](std::size_t row) {
             return Entry{(drawn ? rows[row].lines : "") + rows[row].domain->name};
           }},
          {"Parent", false, [&rows](std::size_t row) { return Entry{rows[row].parent}; }},
          column("Level", false,
                 [&](const DomainUse& of) {
                   return Entry{levelName(of.level), of.level};
                 }),
          column("Idle", true,
                 [](const DomainUse& of) {
                   return fraction({of.idleNodes, std::ssize(of.nodes)});
                 }),
          column("Drained", true,
                 [](const DomainUse& of) {
                   return Entry{of.nodes.empty() ? "" : fmt::to_string(of.drainedNodes), of.drainedNodes};
                 }),
          column("CPUs", true, [](const DomainUse& of) { return fraction(of.cpus); }),
          column("GPUs", true, [](const DomainUse& of) { return fraction(of.gpus); }),
          column("Use", false, bar),
          column("NodeList", false, [&](const DomainUse& of) { return Entry{nodeList(of.nodes, nodes)}; }),
      },
      rows.size()};
}

Json domainsJson(const std::vector<DomainUse>& domains, const LevelName& levelName,
                 const std::vector<Node>& nodes) {
  const auto gauge = [](Gauge of) { return Json{{"used", of.used}, {"total", of.total}}; };
  Json list = Json::array();
  for (const DomainUse& domain : domains) {
    Json& json = list.add(Json{{"name", domain.name},
                               {"level", levelName(domain.level)},
                               {"cpus", gauge(domain.cpus)},
                               {"gpus", gauge(domain.gpus)},
                               {"domains", domainsJson(domain.children, levelName, nodes)}});
    if (domain.nodes.empty()) continue;
    json["nodelist"] = nodeList(domain.nodes, nodes);
    json["nodes"] = {
        {"idle", domain.idleNodes}, {"drained", domain.drainedNodes}, {"total", domain.nodes.size()}};
  }
  return list;
}

// Away from any cluster, a topology file is drawn with the nodes that it names.
Inputs inputsOf(const Sources& sources) {
  if (sources.topology.empty() || !sources.state.empty() || live::hasCluster())
    return loadInputs(sources, true);
  Inputs inputs;
  if (!sources.policy.empty()) inputs.policy = loadPolicy(sources.policy, inputs);
  inputs.fabric = loadFabric(sources.topology, nullptr);
  inputs.state.nodes = nodesOf(inputs.fabric);
  return inputs;
}

Tree treeNamed(const std::string& name, const Inputs& inputs) {
  std::vector<Tree> trees = buildTrees(inputs.policy, inputs.state.nodes, inputs.fabric);
  const auto found = name.empty() ? trees.begin() : std::ranges::find(trees, name, &Tree::topology);
  if (found != trees.end()) return std::move(*found);
  std::vector<std::string> names;
  for (const Tree& tree : trees) names.push_back(printable(tree.topology()));
  throw std::runtime_error(
      fmt::format("there is no topology {}; the topologies are {}", quoted(name), fmt::join(names, ", ")));
}

void showDomains(const Arguments& arguments) {
  const Listing& listing = arguments.listing;
  const Inputs inputs = listing.helpFormat ? Inputs{} : inputsOf(arguments.sources);
  const std::vector<Node>& nodes = inputs.state.nodes;
  const Tree tree = treeNamed(arguments.name, inputs);
  const Levels levels(inputs.policy, tree.top(),
                      std::ranges::any_of(nodes, [](const Node& node) { return !node.cells.empty(); }));
  const std::optional<int> lowest =
      arguments.level.empty() ? kNumaLevel : levels.find(arguments.level, tree.topology());
  if (!lowest) {
    throw std::runtime_error(fmt::format("there is no level {}; the levels are {}", quoted(arguments.level),
                                         printable(levels.list())));
  }
  const std::vector<DomainUse> tops = domainUse(tree, inputs.state, *lowest);
  const LevelName levelName = [&](int level) -> const std::string& {
    return levels.name(level, tree.topology());
  };
  if (listing.json) return printJson({{"domains", domainsJson(tops, levelName, nodes)}});

  std::vector<Row> rows;
  for (const DomainUse& top : tops) {
    rows.push_back({&top});
    addRows(top, "", rows);
  }
  const Table table = tableOf(rows, levelName, nodes, !listing.parsable && listing.sort.empty());
  if (listing.helpFormat) return printColumnNames(table);
  const bool withBars = terminalWidth() > 0 && !listing.parsable;
  listing.print(table, {fmt::format("Domain,Level,Idle,CPUs,GPUs{},NodeList", withBars ? ",Use" : ""),
                        "Domain,Parent,Level,Idle,Drained,CPUs,GPUs,NodeList", "SCOHORT_TOPOLOGY_FORMAT"});
}

// A line for each level, from the top down, with all of its names. spank_cohort refuses a job on the strength
// of this, so it fails where a file is missing. It reads no job.
int showLevels(const Sources& sources) {
  const Policy policy =
      parsePolicy(readPolicyFiles(sources.policy.empty() ? sitePolicy().string() : sources.policy)).policy;
  std::optional<live::ClusterView> cluster;
  if (sources.topology.empty() && sources.state.empty()) cluster = live::loadCluster();
  const int top = buildTree(policy, cluster ? cluster->nodes : std::vector<Node>(),
                            loadFabric(sources.topology, cluster ? &*cluster : nullptr))
                      .top();
  if (cluster && !warningsSoFar().empty()) return 1;
  const Levels levels(policy, top, !policy.settings.hwloc.empty());
  for (int level = top; level >= kNumaLevel && levels.find(levels.name(level)); --level) {
    std::cout << printable(fmt::to_string(fmt::join(levels.names(level), " "))) << '\n';
  }
  return 0;
}

std::string shortHostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return {name.data(), std::strcspn(name.data(), ".")};
}

int run(const Arguments& arguments) {
  if (arguments.levels) return showLevels(arguments.sources);
  if (!arguments.discover && arguments.hwloc.empty()) {
    showDomains(arguments);
  } else if (arguments.listing.json) {
    throw std::runtime_error("--discover and --hwloc print lines of configuration, and no JSON");
  } else if (arguments.hwloc.empty()) {
    std::cout << describeMachine(discoverMachine(), shortHostName());
  } else {
    std::cout << describeMachine(readMachine(arguments.hwloc), std::filesystem::path(arguments.hwloc).stem());
  }
  return 0;
}

}  // namespace

Action declareTopology(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  options.value("--level", "LEVEL", arguments->level, "Go no deeper than this level, such as rack");
  options.value("--name", "TOPOLOGY", arguments->name, "Draw this one of topology.yaml, not the default");
  options.flag("--levels", arguments->levels, "List the levels that jobs may name");
  options.flag("--discover", arguments->discover, "Describe this machine, with its gres.conf lines");
  options.value("--hwloc", "FILE", arguments->hwloc, "The same, from the output of 'lstopo --of xml'");
  arguments->listing.declare(options);
  arguments->sources.declare(options);
  return [arguments] { return run(*arguments); };
}

}  // namespace cohort
