#include "cli/output/json.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace cohort {

Json::Json() = default;
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  std::tie(kind_, integer_, real_) = std::tie(other.kind_, other.integer_, other.real_);
  text_.swap(other.text_);
  items_.swap(other.items_);
  fields_.swap(other.fields_);
  return *this;
}

Json::Json(bool truth) : kind_(Kind::Boolean), integer_(truth ? 1 : 0) {}
Json::Json(std::int64_t number) : kind_(Kind::Integer), integer_(number) {}
Json::Json(double number) : kind_(Kind::Real), real_(number) {}
Json::Json(std::string_view text) : kind_(Kind::Text), text_(text) {}
Json::Json(std::initializer_list<Field> fields) : kind_(Kind::Object), fields_(fields) {}

Json Json::array() {
  Json json;
  json.kind_ = Kind::Array;
  return json;
}

Json Json::object() { return std::initializer_list<Field>(); }

Json& Json::operator[](const std::string& key) {
  kind_ = Kind::Object;
  return fields_[key];
}

void Json::update(Json fields) {
  kind_ = Kind::Object;
  fields.fields_.merge(fields_);
  fields_.swap(fields.fields_);
}

Json& Json::add(Json item) {
  kind_ = Kind::Array;
  return items_.emplace_back(std::move(item));
}

template <typename Library>
Library Json::converted() const {
  if (kind_ == Kind::Null) return nullptr;
  if (kind_ == Kind::Boolean) return integer_ != 0;
  if (kind_ == Kind::Integer) return integer_;
  if (kind_ == Kind::Real) return real_;
  if (kind_ == Kind::Text) return text_;
  Library json = kind_ == Kind::Array ? Library::array() : Library::object();
  for (const Json& item : items_) json.push_back(item.template converted<Library>());
  for (const auto& [key, value] : fields_) json[key] = value.template converted<Library>();
  return json;
}

std::string Json::text(bool indented) const {
  return converted<nlohmann::json>().dump(indented ? 1 : -1, ' ', false,
                                          nlohmann::json::error_handler_t::replace);
}

void printJson(Json answer, const std::vector<std::string>& errors, const std::vector<LongList>& lists) {
  answer["meta"] = {{"schema", "scohort/v1"}, {"version", COHORT_VERSION}};
  answer["errors"] = errors;
  answer["warnings"] = warningsSoFar();
  const std::string text = answer.text(true);
  std::cout << std::string_view(text).substr(0, text.rfind('\n'));
  for (const LongList& list : lists) {
    std::cout << ",\n " << Json(list.key).text() << ": [";
    for (std::size_t i = 0; i < list.size; ++i) std::cout << (i == 0 ? "\n  " : ",\n  ") + list.at(i).text();
    std::cout << ']';
  }
  std::cout << "\n}\n";
}

}  // namespace cohort
