noinst_LTLIBRARIES += topology/libtopology.la
topology_libtopology_la_LIBADD = $(HWLOC_LIBS) $(YAML_LIBS)

topology_libtopology_la_SOURCES =
topology_libtopology_la_SOURCES += topology/conf_lines.cpp
topology_libtopology_la_SOURCES += topology/conf_lines.hpp
topology_libtopology_la_SOURCES += topology/fabric_draft.cpp
topology_libtopology_la_SOURCES += topology/fabric_draft.hpp
topology_libtopology_la_SOURCES += topology/fabric_reader.cpp
topology_libtopology_la_SOURCES += topology/fabric_reader.hpp
topology_libtopology_la_SOURCES += topology/hostlist.cpp
topology_libtopology_la_SOURCES += topology/hostlist.hpp
topology_libtopology_la_SOURCES += topology/topology_yaml.cpp
topology_libtopology_la_SOURCES += topology/input.cpp
topology_libtopology_la_SOURCES += topology/input.hpp
topology_libtopology_la_SOURCES += topology/machine.cpp
topology_libtopology_la_SOURCES += topology/machine.hpp
