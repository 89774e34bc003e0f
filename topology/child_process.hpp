// Keeps a library that may crash or hang on its input out of the calling process.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace cohort {

// What `work` returns in a forked copy of this process, or nothing if it throws, crashes or is still at it
// after `patience`. It may take no lock that another thread could hold. Throws std::system_error.
std::optional<std::string> inChildProcess(const std::function<std::string()>& work,
                                          std::chrono::seconds patience);

}  // namespace cohort
