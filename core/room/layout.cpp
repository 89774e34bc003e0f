#include "core/room/layout.hpp"

#include <algorithm>

namespace cohort::core {
namespace {

bool fitsBarBlocks(const Layout& layout, const Room& room) {
  return layout.spread ? hasPlacement(room, layout.extent, *layout.spread)
                       : hasPlacement(room, layout.extent);
}

Placement placeBarBlocks(const Layout& layout, const Room& room, Strategy strategy, const Room* vacancy) {
  return layout.spread ? place(room, layout.extent, *layout.spread, strategy, vacancy)
                       : cohort::place(room, layout.extent, strategy, vacancy);
}

std::optional<Room> confined(const Layout& layout, const Room& room, const Room* vacancy) {
  const auto isNamed = [&](DomainId leaf) {
    return layout.spread && std::ranges::any_of(layout.spread->quorums, [&](const Quorum& quorum) {
             return layout.spread->isMember(quorum, room.tree().nodeAt(leaf));
           });
  };
  return layout.blocks->confine(
      room, layout.extent, {vacancy, isNamed, [&](const Room& part) { return fitsBarBlocks(layout, part); }});
}

}  // namespace

bool Layout::fitsIn(const Room& room) const {
  if (!blocks) return fitsBarBlocks(*this, room);
  return hasPlacement(room, extent) && confined(*this, room, nullptr);
}

Placement Layout::placeIn(const Room& room, Strategy strategy, const Room* vacancy) const {
  Placement placement = placeBarBlocks(*this, room, strategy, vacancy);
  if (!blocks || blocks->isSureOf(room.tree(), placement)) return placement;
  std::optional<Room> part = confined(*this, room, vacancy);
  // Which of equal blocks were tried can matter to a job with further demands.
  if (!part && vacancy != nullptr) part = confined(*this, room, nullptr);
  return part ? placeBarBlocks(*this, *part, strategy, vacancy) : Placement();
}

}  // namespace cohort::core
