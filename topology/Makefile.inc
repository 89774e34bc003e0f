noinst_LTLIBRARIES += topology/libtopology.la
topology_libtopology_la_LIBADD = $(HWLOC_LIBS)

topology_libtopology_la_SOURCES =
