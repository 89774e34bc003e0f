// What the thin plugins share: loading the stock plugin that they wrap, and the engine.
#pragma once

// Programs that link libslurm load these plugins too, and have Slurm's functions only under these names.
// From 25.05 they no longer do.
#include <slurm/slurm_version.h>
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 5, 0)
#define plugin_load_and_link slurm_plugin_load_and_link
#define plugin_unload slurm_plugin_unload
#define running_in_slurmctld slurm_running_in_slurmctld
#endif

#include "plugin/slurm/entry.hpp"

namespace cohort::slurm {

// Finds it in PluginDir and runs its init. Returns a status of Slurm's.
int loadStock(const char* type);
void unloadStock();
void* stockSymbol(const char* name);

// Loads cohort_engine.so from this plugin's folder, for good. Returns null after logging the cause.
const Entry* loadEngine();

}  // namespace cohort::slurm

// The stock plugin's version of a function that this plugin defines too.
#define STOCK(name) reinterpret_cast<decltype(&(name))>(cohort::slurm::stockSymbol(#name))

// Exports the stock plugin's function as our own, whatever its signature. Slurm looks functions up after
// init, and only those of its release, and the dynamic linker asks the resolver then.
#define FORWARD(name)                                                       \
  static auto resolve_##name()->void (*)() {                                \
    return reinterpret_cast<void (*)()>(cohort::slurm::stockSymbol(#name)); \
  }                                                                         \
  void name() __attribute__((ifunc("resolve_" #name)))

#define PLUGIN_IDENTITY(type, description)       \
  extern const char plugin_name[] = description; \
  extern const char plugin_type[] = type;        \
  extern const uint32_t plugin_version = SLURM_VERSION_NUMBER
