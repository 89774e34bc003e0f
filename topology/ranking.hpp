// Compares the domains of one level: by slots, then by room, and then by the vacancy around them if that is
// given (see place()). What is still equal comes in tree order.
#pragma once

#include "topology/room.hpp"

namespace cohort {

class Ranking {
 public:
  Ranking(const Room& room, int level, const Room* vacancy)
      : slots_(room.slots(level)), rooms_(room.room(level)), level_(level), vacancy_(vacancy) {}

  bool tighter(DomainId a, DomainId b) const {
    return slots_[a] != slots_[b] ? slots_[a] < slots_[b] : winsTie(a, b);
  }
  bool larger(DomainId a, DomainId b) const {
    return slots_[a] != slots_[b] ? slots_[a] > slots_[b] : winsTie(a, b);
  }
  // What is left to tell them apart when slots and room do not count.
  bool fuller(DomainId a, DomainId b) const { return vacancy_ == nullptr ? a < b : hasLessVacancy(a, b); }

  // Of the whole level. Some domain has to hold the amount.
  DomainId tightest(Count amount) const;
  DomainId largest() const;

 private:
  bool winsTie(DomainId a, DomainId b) const {
    return rooms_[a] != rooms_[b] ? rooms_[a] < rooms_[b] : fuller(a, b);
  }
  bool hasLessVacancy(DomainId a, DomainId b) const;

  std::span<const Count> slots_;
  std::span<const Count> rooms_;
  int level_;
  const Room* vacancy_;
};

// What some domains of a level are given, in units of its grain.
struct Portion {
  DomainId domain = 0;
  Count amount = 0;
};

struct Chosen {
  int level = 0;
  std::vector<Portion> portions;
};

}  // namespace cohort
