noinst_LTLIBRARIES += core/libcore.la

core_libcore_la_SOURCES =
