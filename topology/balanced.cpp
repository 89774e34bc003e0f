// Three levels take part. The job lies in one enclosure, in as few as possible of its preferred domains, and
// has about the same in each of their parts.
#include "topology/balanced.hpp"

#include <algorithm>

#include "topology/fewest.hpp"

namespace cohort {
namespace {

class Balancer {
 public:
  Balancer(const Room& room, Count need, int enclosing, int preferred, int part, const Room* vacancy)
      : room_(room),
        tree_(room.tree()),
        need_(need),
        enclosing_(enclosing),
        preferred_(preferred),
        part_(part),
        slots_(room.slots(part)),
        vacancy_(vacancy) {}

  // Some enclosure has to hold the job.
  Chosen run() {
    const Enclosure enclosure = chooseEnclosure();
    std::vector<Portion> parts;
    for (const Portion& domain : fewestOf(preferred_, preferredIn(enclosure))) {
      for (auto [part, end] = tree_.descendants(preferred_, domain.domain, part_); part < end; ++part) {
        if (slots_[part] >= enclosure.floor) parts.push_back({part, slots_[part]});
      }
    }
    parts = fewestOf(part_, std::move(parts));

    // Fewer preferred domains can mean more parts than the floor was worked out for.
    const Count floor = std::min(enclosure.floor, need_ / std::ssize(parts));
    Count rest = need_ - floor * std::ssize(parts);
    for (Portion& part : parts) {
      part.amount = std::min(part.amount, floor + rest);
      rest -= part.amount - floor;
    }
    return {part_, std::move(parts)};
  }

 private:
  struct Enclosure {
    DomainId domain = -1;
    Count floor = 0;  // The least that any part gets. Parts with fewer slots are left out.
    Count preferred = 0;
  };

  Enclosure chooseEnclosure() {
    const Ranking ranking(room_, enclosing_, vacancy_);
    Enclosure best;
    for (DomainId domain = 0; domain < tree_.size(enclosing_); ++domain) {
      if (room_.slots(enclosing_)[domain] < need_) continue;
      const bool winsTie = best.domain < 0 || ranking.fuller(domain, best.domain);
      if (best.domain >= 0 && !mayExceed(best.floor) &&
          !holdsIn({domain, best.floor}, best.preferred - !winsTie))
        continue;
      Enclosure next{domain, floorOf(domain)};
      if (next.floor < best.floor) continue;
      next.preferred = countPreferred(next, tree_.size(preferred_));
      if (next.floor > best.floor || next.preferred < best.preferred + winsTie) best = next;
    }
    return best;
  }

  // Whether any enclosure could have a higher floor. It would need few enough parts, and so a large one.
  bool mayExceed(Count floor) const {
    const Count parts = need_ / (floor + 1);
    return parts > 0 && room_.someHolds(part_, (need_ + parts - 1) / parts);
  }

  // Whether so many preferred domains are enough at the highest floor that there can be. The Room's sums show
  // without a look at the parts that they are not.
  bool holdsIn(const Enclosure& enclosure, Count domains) {
    if (domains == 0 || !room_.someHolds(preferred_, (need_ + domains - 1) / domains)) return false;
    const auto [begin, end] = tree_.descendants(enclosing_, enclosure.domain, preferred_);
    Count largest = 0;
    Count second = 0;
    for (const Count slots : room_.slots(preferred_).subspan(begin, end - begin)) {
      second = std::max(second, std::min(largest, slots));
      largest = std::max(largest, slots);
    }
    if (largest + second * (domains - 1) < need_) return false;
    if (part_ == preferred_) return countPreferred(enclosure, domains) <= domains;
    const std::span<const Count> amounts =
        room_.slotsFrom(enclosure.floor, part_).subspan(begin, end - begin);
    amounts_.assign(amounts.begin(), amounts.end());
    return countAmounts(domains) <= domains;
  }

  // Rooms are small numbers, so counting them beats sorting them.
  Count floorOf(DomainId enclosure) {
    if (!room_.someHolds(part_, 2)) return 1;  // As for any job of whole nodes.
    const auto [begin, end] = tree_.descendants(enclosing_, enclosure, part_);
    const std::span<const Count> slots = slots_.subspan(begin, end - begin);
    Count size = std::ranges::max(slots);
    if (size >= need_) return need_;
    histogram_.assign(size + 1, 0);
    for (const Count each : slots) ++histogram_[each];
    Count left = need_;
    Count parts = 0;
    for (; histogram_[size] * size < left; --size) {
      left -= histogram_[size] * size;
      parts += histogram_[size];
    }
    return std::min(need_ / (parts + (left + size - 1) / size), size);
  }

  Count slotsFrom(Count floor, DomainId preferred) const {
    Count slots = 0;
    for (auto [part, end] = tree_.descendants(preferred_, preferred, part_); part < end; ++part) {
      slots += slots_[part] * static_cast<Count>(slots_[part] >= floor);
    }
    return slots;
  }

  std::vector<Portion> preferredIn(const Enclosure& enclosure) const {
    std::vector<Portion> domains;
    auto [domain, end] = tree_.descendants(enclosing_, enclosure.domain, preferred_);
    for (domains.reserve(end - domain); domain < end; ++domain) {
      if (const Count slots = slotsFrom(enclosure.floor, domain); slots > 0)
        domains.push_back({domain, slots});
    }
    return domains;
  }

  // The fewest preferred domains that hold the job, or some number above `most`.
  Count countPreferred(const Enclosure& enclosure, Count most) {
    amounts_.clear();
    for (auto [domain, end] = tree_.descendants(enclosing_, enclosure.domain, preferred_); domain < end;
         ++domain) {
      amounts_.push_back(slotsFrom(enclosure.floor, domain));
    }
    return countAmounts(most);
  }

  Count countAmounts(Count most) {
    if (std::ranges::max(amounts_) * most < need_) return most + 1;
    std::ranges::sort(amounts_, std::greater());
    Count count = 0;
    Count left = need_;
    while (left > 0 && count < std::ssize(amounts_)) left -= amounts_[count++];
    return left > 0 ? most + 1 : count;
  }

  // The fewest that hold the job, with the least room together. The largest come first.
  std::vector<Portion> fewestOf(int level, std::vector<Portion> domains) const {
    const Ranking ranking(room_, level, vacancy_);
    const auto larger = [&](const Portion& a, const Portion& b) {
      return a.amount != b.amount ? a.amount > b.amount : ranking.tighter(a.domain, b.domain);
    };
    if (!std::ranges::is_sorted(domains, larger)) std::ranges::sort(domains, larger);
    std::vector<Count> amounts(domains.size());
    std::ranges::transform(domains, amounts.begin(), &Portion::amount);
    std::vector<Portion> fewest;
    for (const std::size_t position : fewestAndLeast(amounts, need_)) fewest.push_back(domains[position]);
    return fewest;
  }

  const Room& room_;
  const Tree& tree_;
  Count need_;
  int enclosing_;
  int preferred_;
  int part_;
  std::span<const Count> slots_;  // Of the parts.
  const Room* vacancy_;
  std::vector<Count> histogram_;  // These two only save allocations.
  std::vector<Count> amounts_;
};

}  // namespace

// Where no level lies between the preferred one and the segments, the preferred domains are the parts.
std::optional<Chosen> balance(const Room& room, const Extent& extent, const Room* vacancy) {
  const Count need = extent.tasks / room.segment().size;
  const int enclosing = std::min(extent.level + 1, extent.widest);
  const int preferred = std::min(extent.level, enclosing);
  const int part = std::max(preferred - 1, room.segment().level);
  if (!room.someHolds(enclosing, need) || (part == preferred && room.someHolds(part, need)))
    return std::nullopt;
  return Balancer(room, need, enclosing, preferred, part, vacancy).run();
}

}  // namespace cohort
