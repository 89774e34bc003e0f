#include "core/room/gauges.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace cohort::core {
namespace {

constexpr std::size_t kBytesForRooms = std::size_t{40} << 20;
constexpr std::size_t kFewestRooms = 8;
constexpr std::size_t kMostRooms = 1024;

template <typename TasksAt>
Room measure(const Site& site, const Gauge& gauge, TasksAt tasksAt) {
  std::vector<Count> tasks(site.size());
  gauge.pool->leaves.visit([&](DomainId leaf) {
    tasks[leaf] = tasksAt(leaf);
    return true;
  });
  return {site.tree(), gauge.segment, std::move(tasks)};
}

// Replays the journal, unless measuring afresh would be quicker.
template <typename Update>
bool replay(const Site& site, const Gauge& gauge, Moment& since, Update update) {
  const auto changes = site.changesSince(since);
  if (!changes || std::ssize(*changes) > site.size() / 2 + Sample::kMost) return false;
  for (const DomainId leaf : *changes) {
    if (gauge.pool->leaves.has(leaf)) update(leaf);
  }
  since = site.moment();
  return true;
}

}  // namespace

void Sample::set(DomainId leaf, bool hasRoom) {
  const auto end = leaves.begin() + count;
  const auto found = std::find(leaves.begin(), end, leaf);
  if (found != end) {
    if (!hasRoom) *found = leaves[--count];
  } else if (hasRoom && count < kMost) {
    leaves[count++] = leaf;
  } else if (hasRoom) {
    complete = false;
  }
}

Gauges::Gauges(Site& site)
    : site_(site),
      mostRooms_(std::clamp(kBytesForRooms / (sizeof(Count) * (site.size() + 1)), kFewestRooms, kMostRooms)) {
}

std::shared_ptr<const Pool> Gauges::pool(const Mask& leaves) {
  Key key;
  for (const auto word : leaves.words()) key << word;
  return pools_.get(key, [&] {
    Pool pool{leaves};
    std::set<int> models;
    leaves.visit([&](DomainId leaf) {
      if (models.insert(site_.model(leaf)).second) pool.models.push_back(leaf);
      return true;
    });
    return pool;
  });
}

std::shared_ptr<Gauge> Gauges::gauge(const std::shared_ptr<const Pool>& pool, const Piece& piece,
                                     Segment segment) {
  Key key;
  key << pool.get() << segment.size << segment.level;
  key << piece.mostPerNode << piece.exclusive << piece.allMemory << piece.cellLevel;
  for (const Need& need : piece.needs) key << need.resource << need.perTask << need.perNode;
  return gauges_.get(key, [&] {
    Gauge gauge;
    gauge.pool = pool;
    gauge.piece = piece;
    gauge.segment = segment;
    for (const DomainId leaf : pool->models) {
      gauge.mostPerNode = std::max(gauge.mostPerNode, site_.tasksWhenEmpty(piece, leaf));
    }
    return gauge;
  });
}

bool Gauges::catchUpSample(Gauge& gauge) const {
  return replay(site_, gauge, gauge.sampleAt_,
                [&](DomainId leaf) { gauge.sample_.set(leaf, site_.hasRoom(gauge.piece, leaf)); });
}

bool Gauges::catchUpRoom(Gauge& gauge) const {
  return gauge.room_ && replay(site_, gauge, gauge.roomAt_, [&](DomainId leaf) {
           gauge.room_->set(leaf, site_.tasksAt(gauge.piece, leaf));
         });
}

const Sample& Gauges::sample(Gauge& gauge) {
  Sample& sample = gauge.sample_;
  if (gauge.sampleAt_ != site_.moment()) {
    noteRead(gauge);
    if (!catchUpSample(gauge)) sample = {};
  }
  if (sample.count > 0 || sample.complete) return sample;
  noteRead(gauge);
  // From the last node down, since packing takes those last.
  sample.complete = gauge.pool->leaves.visit([&](DomainId leaf) {
    if (site_.hasRoom(gauge.piece, leaf)) sample.leaves[sample.count++] = leaf;
    return sample.count < Sample::kMost;
  });
  gauge.sampleAt_ = site_.moment();
  return sample;
}

const Room& Gauges::room(Gauge& gauge) {
  noteRead(gauge);
  gauge.readLately_ = true;
  if (catchUpRoom(gauge)) return *gauge.room_;
  if (!gauge.room_) makeSpaceFor(gauge);
  gauge.room_ = std::make_unique<Room>(
      measure(site_, gauge, [&](DomainId leaf) { return site_.tasksAt(gauge.piece, leaf); }));
  gauge.roomAt_ = site_.moment();
  return *gauge.room_;
}

Room Gauges::roomWhenEmpty(const Gauge& gauge) const {
  return measure(site_, gauge, [&](DomainId leaf) { return site_.tasksWhenEmpty(gauge.piece, leaf); });
}

void Gauges::noteRead(Gauge& gauge) {
  if (rehearsals_ == 0 || gauge.inRehearsal_) return;
  rehearsed_.push_back(gauge.shared_from_this());
  gauge.inRehearsal_ = true;
}

// The clock algorithm: the first Room that has not been read since the hand last passed it gives way.
void Gauges::makeSpaceFor(Gauge& gauge) {
  if (withRooms_.size() < mostRooms_) {
    withRooms_.push_back(gauge.shared_from_this());
    return;
  }
  do {
    hand_ = (hand_ + 1) % withRooms_.size();
  } while (std::exchange(withRooms_[hand_]->readLately_, false));
  withRooms_[hand_]->room_.reset();
  withRooms_[hand_] = gauge.shared_from_this();
}

Gauges::Rehearsal::Rehearsal(Gauges& gauges) : gauges_(gauges), began_(gauges.site_.moment()) {
  ++gauges_.rehearsals_;
}

Gauges::Rehearsal::~Rehearsal() {
  const bool outermost = --gauges_.rehearsals_ == 0;
  for (const auto& gauge : gauges_.rehearsed_) {
    if (gauge->sampleAt_ > began_) gauge->sampleAt_ = gauges_.catchUpSample(*gauge) ? began_ : Gauge::kUnread;
    if (gauge->roomAt_ > began_) gauge->roomAt_ = gauges_.catchUpRoom(*gauge) ? began_ : Gauge::kUnread;
    if (outermost) gauge->inRehearsal_ = false;
  }
  if (outermost) gauges_.rehearsed_.clear();
  gauges_.site_.rewind(began_);
}

}  // namespace cohort::core
