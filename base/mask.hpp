// A set of small integers: nodes in tree order, or flavors.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace cohort::core {

class Mask {
 public:
  Mask() = default;
  Mask(int size, bool full) : words_((size + kBits - 1) / kBits, full ? ~Word{0} : 0) {
    if (full && size % kBits != 0) words_.back() >>= kBits - size % kBits;
  }

  bool has(int i) const { return (words_[i / kBits] >> (i % kBits) & 1) != 0; }
  void add(int i) { words_[i / kBits] |= Word{1} << (i % kBits); }
  void remove(int i) { words_[i / kBits] &= ~(Word{1} << (i % kBits)); }

  Mask& operator&=(const Mask& other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
    return *this;
  }
  Mask& operator|=(const Mask& other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }

  // Visits the members from the highest down, for as long as the visitor returns true.
  template <typename Visit>
  bool visit(Visit visit) const {
    for (int i = static_cast<int>(words_.size()) - 1; i >= 0; --i) {
      for (Word rest = words_[i]; rest != 0;) {
        const int bit = kBits - 1 - std::countl_zero(rest);
        rest ^= Word{1} << bit;
        if (!visit(i * kBits + bit)) return false;
      }
    }
    return true;
  }

  const std::vector<std::uint64_t>& words() const { return words_; }

 private:
  using Word = std::uint64_t;
  static constexpr int kBits = 64;

  std::vector<Word> words_;
};

}  // namespace cohort::core
