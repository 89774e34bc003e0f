#include "plugin/modules/loader.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

namespace cohort::slurm {
namespace {

plugin_handle_t stock = nullptr;

}  // namespace

int loadStock(const char* type) {
  stock = plugin_load_and_link(type, 0, nullptr, nullptr);
  return stock != nullptr ? SLURM_SUCCESS : SLURM_ERROR;
}

void unloadStock() {
  plugin_unload(stock);
  stock = nullptr;
}

void* stockSymbol(const char* name) { return stock != nullptr ? dlsym(stock, name) : nullptr; }

const Entry* loadEngine() {
  Dl_info self{};
  dladdr(&stock, &self);
  const auto folder = static_cast<int>(std::strrchr(self.dli_fname, '/') - self.dli_fname);
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%.*s/cohort_engine.so", folder, self.dli_fname);

  // Binding now finds a missing function at the start, and not when some job needs it.
  void* engine = dlopen(path.data(), RTLD_NOW);
  void* entry = engine != nullptr ? dlsym(engine, "cohort_entry") : nullptr;
  if (entry == nullptr) error("cohort: cannot load the engine: %s", dlerror());
  return static_cast<const Entry*>(entry);
}

}  // namespace cohort::slurm
