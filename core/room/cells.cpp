#include "core/room/cells.hpp"

#include <algorithm>
#include <numeric>

#include "core/room/levels.hpp"

namespace cohort::core {
namespace {

std::pair<Amount, Amount> sizeOf(const Cell& cell) { return {cell.gpus, cell.cpus}; }

const Cell* tightest(std::span<const Cell> domains, Amount cpus, Amount gpus) {
  const Cell* best = nullptr;
  for (const Cell& domain : domains) {
    if (domain.cpus >= cpus && domain.gpus >= gpus && (best == nullptr || sizeOf(domain) < sizeOf(*best))) {
      best = &domain;
    }
  }
  return best;
}

// The cells to draw on, in order.
std::vector<std::size_t> sources(std::span<const Cell> free, Amount cpus, Amount gpus) {
  if (const Cell* cell = tightest(free, cpus, gpus)) return {static_cast<std::size_t>(cell - free.data())};
  std::vector<std::size_t> order(free.size());
  std::iota(order.begin(), order.end(), 0);
  const std::vector<Cell> sockets = domainsOf(free, kSocketLevel);
  if (const Cell* socket = tightest(sockets, cpus, gpus)) {
    std::erase_if(order, [&](std::size_t i) { return free[i].socket != socket->socket; });
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return sizeOf(free[i]); });
  return order;
}

}  // namespace

std::vector<Cell> domainsOf(std::span<const Cell> free, int level) {
  std::vector<Cell> domains;
  for (const Cell& cell : free) {
    const auto socket =
        level == kNumaLevel ? domains.end() : std::ranges::find(domains, cell.socket, &Cell::socket);
    Cell& domain = socket == domains.end() ? domains.emplace_back(Cell{cell.socket}) : *socket;
    domain.cpus += std::max<Amount>(0, cell.cpus);
    domain.gpus += std::max<Amount>(0, cell.gpus);
  }
  return domains;
}

std::vector<Cell> takeFromCells(std::span<const Cell> free, Amount cpus, Amount gpus) {
  std::vector<Cell> taken;
  for (const Cell& cell : free) taken.push_back({cell.socket});
  for (const std::size_t i : sources(free, cpus, gpus)) {
    cpus -= taken[i].cpus = std::clamp<Amount>(free[i].cpus, 0, cpus);
    gpus -= taken[i].gpus = std::clamp<Amount>(free[i].gpus, 0, gpus);
  }
  return taken;
}

}  // namespace cohort::core
