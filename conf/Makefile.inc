noinst_LTLIBRARIES += conf/libconf.la
conf_libconf_la_LIBADD = $(YAML_LIBS)

conf_libconf_la_SOURCES =
