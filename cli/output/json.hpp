// A JSON value to be printed. nlohmann/json does the writing, behind this header, since it is slow to
// compile.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace cohort {

class Json {
 public:
  using Field = std::pair<const std::string, Json>;

  Json();  // null
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  // NOLINTBEGIN(google-explicit-constructor)
  Json(bool truth);
  Json(std::int64_t number);
  Json(double number);
  Json(std::string_view text);
  Json(std::initializer_list<Field> fields);
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(std::integral auto number) : Json(static_cast<std::int64_t>(number)) {}
  // An object from a map, and otherwise an array.
  template <std::ranges::range Range>
  Json(const Range& range) : Json(array()) {
    if constexpr (requires { typename Range::mapped_type; }) {
      kind_ = Kind::Object;
      for (const auto& [key, value] : range) (*this)[key] = value;
    } else {
      for (const auto& item : range) add(item);
    }
  }
  // NOLINTEND(google-explicit-constructor)

  static Json array();
  static Json object();

  // These make an object of null.
  Json& operator[](const std::string& key);
  void update(Json fields);
  // Makes an array of null. Returns the new item.
  Json& add(Json item);

  // On one line, or indented. Bytes that are no UTF-8 become U+FFFD.
  std::string text(bool indented = false) const;

 private:
  enum class Kind : std::uint8_t { Null, Boolean, Integer, Real, Text, Array, Object };

  template <typename Library>
  Library converted() const;

  Kind kind_ = Kind::Null;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<Json> items_;
  std::map<std::string, Json> fields_;
};

// A list of an answer that is printed item by item, and never held whole.
struct LongList {
  std::string key;
  std::size_t size = 0;
  std::function<Json(std::size_t index)> at;
};

// Adds "meta", "errors" and "warnings", as Slurm's commands do, and prints the answer.
void printJson(Json answer, const std::vector<std::string>& errors = {},
               const std::vector<LongList>& lists = {});

}  // namespace cohort
