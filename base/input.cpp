#include "base/input.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace cohort {

InputFile readInput(const std::filesystem::path& path, std::size_t mostBytes) {
  InputFile file{path.string(), ""};
  const auto refuse = [&] {
    throw InputError(file.path, 1,
                     "the file is larger than the limit of " + std::to_string(mostBytes >> 20) + " MiB");
  };
  std::error_code hasNoSize;
  if (const std::uintmax_t size = std::filesystem::file_size(path, hasNoSize); !hasNoSize) {
    if (size > mostBytes) refuse();
    file.text.reserve(size);
  }
  std::ifstream stream(path, std::ios::binary);
  // In pieces, because a pipe has no size to check beforehand.
  std::array<char, 1 << 16> piece{};
  while (stream.read(piece.data(), piece.size()) || stream.gcount() > 0) {
    const auto size = static_cast<std::size_t>(stream.gcount());
    if (size > mostBytes - file.text.size()) refuse();
    file.text.append(piece.data(), size);
  }
  if (!stream.eof()) {
    throw InputError(file.path, 1, "cannot read the file: " + std::generic_category().message(errno));
  }
  if (file.text.starts_with("\xEF\xBB\xBF")) file.text.erase(0, 3);
  return file;
}

}  // namespace cohort
