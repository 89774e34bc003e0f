// Lets equal things share one object, for as long as anybody uses it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>

namespace cohort::core {

// The bytes of some values, in a form that no other values have.
class Key {
 public:
  template <typename T>
  requires std::is_scalar_v<T> Key& operator<<(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }
  Key& operator<<(std::string_view text) {
    (*this << text.size()).bytes_ += text;
    return *this;
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

template <typename T>
class Interner {
 public:
  template <typename Make>
  std::shared_ptr<T> get(const Key& key, Make make) {
    if (known_.size() > sweepAt_) {
      std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
      sweepAt_ = 2 * known_.size() + kSweepSlack;
    }
    const auto known = known_.find(key.bytes());
    std::shared_ptr<T> shared = known == known_.end() ? nullptr : known->second.lock();
    // `make` may ask for others.
    if (!shared) known_[key.bytes()] = shared = std::make_shared<T>(make());
    return shared;
  }

 private:
  static constexpr std::size_t kSweepSlack = 256;

  std::unordered_map<std::string, std::weak_ptr<T>> known_;
  std::size_t sweepAt_ = kSweepSlack;
};

}  // namespace cohort::core
