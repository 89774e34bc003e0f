noinst_LTLIBRARIES += conf/libconf.la
conf_libconf_la_LIBADD = $(YAML_LIBS)

conf_libconf_la_SOURCES =
conf_libconf_la_SOURCES += conf/audit.cpp
conf_libconf_la_SOURCES += conf/audit.hpp
conf_libconf_la_SOURCES += conf/document.cpp
conf_libconf_la_SOURCES += conf/document.hpp
conf_libconf_la_SOURCES += conf/json.cpp
conf_libconf_la_SOURCES += conf/machines.cpp
conf_libconf_la_SOURCES += conf/machines.hpp
conf_libconf_la_SOURCES += conf/manifests.cpp
conf_libconf_la_SOURCES += conf/manifests.hpp
conf_libconf_la_SOURCES += conf/policy_reader.cpp
conf_libconf_la_SOURCES += conf/policy_reader.hpp
conf_libconf_la_SOURCES += conf/quantity.cpp
conf_libconf_la_SOURCES += conf/quantity.hpp
conf_libconf_la_SOURCES += conf/resource_groups.cpp
conf_libconf_la_SOURCES += conf/settings.cpp
conf_libconf_la_SOURCES += conf/state_fields.hpp
conf_libconf_la_SOURCES += conf/state_file.hpp
conf_libconf_la_SOURCES += conf/state_reader.cpp
conf_libconf_la_SOURCES += conf/state_writer.cpp
conf_libconf_la_SOURCES += conf/yaml.cpp

examplesdir = $(docdir)/examples
dist_examples_DATA = conf/examples/condo.yaml conf/examples/departments.yaml conf/examples/mixed-gpus.yaml
