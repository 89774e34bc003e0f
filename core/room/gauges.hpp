// A gauge measures the room for one piece on one set of nodes. Jobs that ask for the same share it, and it
// catches up with the nodes only when it is read.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "base/interner.hpp"
#include "base/mask.hpp"
#include "core/room/node_table.hpp"

namespace cohort::core {

struct Pool {
  Mask leaves;
  std::vector<DomainId> models;  // One node of each model.
  const Tree* tree = nullptr;    // Whose leaves and domains its Rooms count.
};

// A few of the nodes that have room. It answers for jobs of one task, and for all jobs on a full cluster,
// at a thousandth of the memory of a Room.
struct Sample {
  static constexpr int kMost = 32;

  std::array<DomainId, kMost> leaves{};
  int count = 0;
  bool complete = false;  // No other node has room.

  std::span<const DomainId> nodes() const { return {leaves.data(), static_cast<std::size_t>(count)}; }
  void set(DomainId leaf, bool hasRoom);
};

struct Gauge : std::enable_shared_from_this<Gauge> {
  std::shared_ptr<const Pool> pool;
  Piece piece;
  Segment segment;
  Count mostPerNode = 0;  // On an empty node. 0 if no node of the pool could ever take a task.
  // Of a smaller piece on the same nodes, which more jobs share. Where that has no room, this has none.
  std::shared_ptr<Gauge> smaller;

 private:
  friend class Gauges;
  static constexpr Moment kUnread = -1;

  Sample sample_;
  Moment sampleAt_ = kUnread;
  std::unique_ptr<Room> room_;
  Moment roomAt_ = kUnread;
  bool readLately_ = false;
  bool inDryRun_ = false;
  bool keepsRoom_ = false;
};

class Gauges {
 public:
  explicit Gauges(NodeTable& nodeTable);

  std::shared_ptr<const Pool> pool(const Mask& leaves, const Tree& tree);
  std::shared_ptr<Gauge> gauge(const std::shared_ptr<const Pool>& pool, const Piece& piece,
                               const Segment& segment);

  const Sample& sample(Gauge& gauge);
  // Valid until the Room of another gauge is asked for.
  const Room& room(Gauge& gauge);
  // The free GPUs of every node, or the free CPUs if the gauge's piece needs no GPU. No other Room gives way.
  const Room& vacancyAround(const Gauge& gauge);
  Room roomWhenEmpty(const Gauge& gauge, bool onlyInService) const;

  // A scope in which the nodes are changed and then changed back. Gauges that are not read meanwhile never
  // hear of it.
  class DryRun {
   public:
    explicit DryRun(Gauges& gauges);
    DryRun(const DryRun&) = delete;
    DryRun& operator=(const DryRun&) = delete;
    ~DryRun();

   private:
    Gauges& gauges_;
    Moment began_;
  };

 private:
  bool catchUpSample(Gauge& gauge) const;
  bool narrowSample(Gauge& gauge);
  bool catchUpRoom(Gauge& gauge) const;
  void noteRead(Gauge& gauge);
  void makeSpaceFor(Gauge& gauge);

  NodeTable& nodeTable_;
  Interner<const Pool> pools_;
  Interner<Gauge> gauges_;
  std::map<std::pair<const Tree*, ResourceId>, std::shared_ptr<Gauge>> vacancies_;
  std::size_t mostRooms_;
  std::vector<std::shared_ptr<Gauge>> withRooms_;
  std::size_t hand_ = 0;
  int dryRuns_ = 0;
  std::vector<std::shared_ptr<Gauge>> readInDryRun_;
};

}  // namespace cohort::core
