noinst_LTLIBRARIES += conf/libconf.la
conf_libconf_la_LIBADD = $(YAML_LIBS)

conf_libconf_la_SOURCES =
conf_libconf_la_SOURCES += conf/job_options.cpp
conf_libconf_la_SOURCES += conf/job_options.hpp
conf_libconf_la_SOURCES += conf/machines.cpp
conf_libconf_la_SOURCES += conf/machines.hpp
