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
Room measure(const NodeTable& nodeTable, const Gauge& gauge, TasksAt tasksAt) {
  const Tree& tree = *gauge.pool->tree;
  std::vector<Count> tasks(nodeTable.size());
  gauge.pool->leaves.visit([&](DomainId leaf) {
    tasks[nodeTable.leafIn(tree, leaf)] = tasksAt(leaf);
    return true;
  });
  return {tree, gauge.segment, std::move(tasks)};
}

// Replays the journal, unless measuring afresh would be quicker.
template <typename Update>
bool replay(const NodeTable& nodeTable, const Gauge& gauge, Moment& since, Update update) {
  const auto changes = nodeTable.changesSince(since);
  if (!changes || std::ssize(*changes) > nodeTable.size() / 2 + Sample::kMost) return false;
  for (const DomainId leaf : *changes) {
    if (gauge.pool->leaves.has(leaf)) update(leaf);
  }
  since = nodeTable.moment();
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

Gauges::Gauges(NodeTable& nodeTable)
    : nodeTable_(nodeTable),
      mostRooms_(
          std::clamp(kBytesForRooms / (sizeof(Count) * (nodeTable.size() + 1)), kFewestRooms, kMostRooms)) {}

std::shared_ptr<const Pool> Gauges::pool(const Mask& leaves, const Tree& tree) {
  Key key;
  key << &tree;
  for (const auto word : leaves.words()) key << word;
  return pools_.get(key, [&] {
    Pool pool{leaves, {}, &tree};
    std::set<int> models;
    leaves.visit([&](DomainId leaf) {
      if (models.insert(nodeTable_.model(leaf)).second) pool.models.push_back(leaf);
      return true;
    });
    return pool;
  });
}

std::shared_ptr<Gauge> Gauges::gauge(const std::shared_ptr<const Pool>& pool, const Piece& piece,
                                     const Segment& segment) {
  Key key;
  key << pool.get() << segment.size << segment.level << segment.spread << segment.inner.size();
  for (const Segment& layer : segment.inner) key << layer.size << layer.level << layer.spread;
  key << piece.mostPerNode << piece.exclusive << piece.allMemory << piece.wantsDevices << piece.cellLevel
      << piece.fences;
  for (const Need& need : piece.needs) key << need.resource << need.perTask << need.perNode;
  return gauges_.get(key, [&] {
    Gauge gauge;
    gauge.pool = pool;
    gauge.piece = piece;
    gauge.segment = segment;
    for (const DomainId leaf : pool->models) {
      gauge.mostPerNode = std::max(gauge.mostPerNode, nodeTable_.tasksWhenEmpty(piece, leaf));
    }
    return gauge;
  });
}

bool Gauges::catchUpSample(Gauge& gauge) const {
  return replay(nodeTable_, gauge, gauge.sampleAt_,
                [&](DomainId leaf) { gauge.sample_.set(leaf, nodeTable_.hasRoom(gauge.piece, leaf)); });
}

bool Gauges::catchUpRoom(Gauge& gauge) const {
  return gauge.room_ && replay(nodeTable_, gauge, gauge.roomAt_, [&](DomainId leaf) {
           gauge.room_->set(nodeTable_.leafIn(*gauge.pool->tree, leaf),
                            nodeTable_.tasksAt(gauge.piece, leaf));
         });
}

bool Gauges::narrowSample(Gauge& gauge) {
  if (gauge.smaller == nullptr || !sample(*gauge.smaller).complete) return false;
  gauge.sample_ = {.complete = true};
  for (const DomainId leaf : gauge.smaller->sample_.nodes()) {
    if (nodeTable_.hasRoom(gauge.piece, leaf)) gauge.sample_.leaves[gauge.sample_.count++] = leaf;
  }
  gauge.sampleAt_ = nodeTable_.moment();
  return true;
}

const Sample& Gauges::sample(Gauge& gauge) {
  Sample& sample = gauge.sample_;
  if (gauge.sampleAt_ != nodeTable_.moment()) {
    noteRead(gauge);
    const bool isFarBehind =
        gauge.sampleAt_ < nodeTable_.moment() - Sample::kMost || gauge.sampleAt_ == Gauge::kUnread;
    if (!(isFarBehind && narrowSample(gauge)) && !catchUpSample(gauge)) sample = {};
  }
  if (sample.count > 0 || sample.complete) return sample;
  noteRead(gauge);
  // From the last node down, since packing takes those last.
  sample.complete = gauge.pool->leaves.visit([&](DomainId leaf) {
    if (nodeTable_.hasRoom(gauge.piece, leaf)) sample.leaves[sample.count++] = leaf;
    return sample.count < Sample::kMost;
  });
  gauge.sampleAt_ = nodeTable_.moment();
  return sample;
}

const Room& Gauges::room(Gauge& gauge) {
  noteRead(gauge);
  gauge.readLately_ = true;
  if (catchUpRoom(gauge)) return *gauge.room_;
  if (!gauge.room_ && !gauge.keepsRoom_) makeSpaceFor(gauge);
  gauge.room_ = std::make_unique<Room>(
      measure(nodeTable_, gauge, [&](DomainId leaf) { return nodeTable_.tasksAt(gauge.piece, leaf); }));
  gauge.roomAt_ = nodeTable_.moment();
  return *gauge.room_;
}

const Room& Gauges::vacancyAround(const Gauge& gauge) {
  const bool needsGpus = std::ranges::count(gauge.piece.needs, nodeTable_.gpu(), &Need::resource) > 0;
  const ResourceId resource = needsGpus ? nodeTable_.gpu() : nodeTable_.cpu();
  std::shared_ptr<Gauge>& vacancy = vacancies_[{gauge.pool->tree, resource}];
  if (!vacancy) {
    vacancy = std::make_shared<Gauge>();
    vacancy->pool = pool(Mask(nodeTable_.size(), true), *gauge.pool->tree);
    vacancy->piece.needs = {{resource, 1}};
    vacancy->keepsRoom_ = true;
  }
  return room(*vacancy);
}

Room Gauges::roomWhenEmpty(const Gauge& gauge, bool onlyInService) const {
  return measure(nodeTable_, gauge, [&](DomainId leaf) {
    return onlyInService && !isInService(nodeTable_.state(leaf))
               ? 0
               : nodeTable_.tasksWhenEmpty(gauge.piece, leaf);
  });
}

void Gauges::noteRead(Gauge& gauge) {
  if (dryRuns_ == 0 || gauge.inDryRun_) return;
  readInDryRun_.push_back(gauge.shared_from_this());
  gauge.inDryRun_ = true;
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

Gauges::DryRun::DryRun(Gauges& gauges) : gauges_(gauges), began_(gauges.nodeTable_.moment()) {
  ++gauges_.dryRuns_;
}

Gauges::DryRun::~DryRun() {
  const bool outermost = --gauges_.dryRuns_ == 0;
  for (const auto& gauge : gauges_.readInDryRun_) {
    if (gauge->sampleAt_ > began_) gauge->sampleAt_ = gauges_.catchUpSample(*gauge) ? began_ : Gauge::kUnread;
    if (gauge->roomAt_ > began_) gauge->roomAt_ = gauges_.catchUpRoom(*gauge) ? began_ : Gauge::kUnread;
    if (outermost) gauge->inDryRun_ = false;
  }
  if (outermost) gauges_.readInDryRun_.clear();
  gauges_.nodeTable_.rewind(began_);
}

}  // namespace cohort::core
