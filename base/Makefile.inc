noinst_LTLIBRARIES += base/libbase.la
base_libbase_la_LIBADD = $(FMT_LIBS)

base_libbase_la_SOURCES =
base_libbase_la_SOURCES += base/fields.hpp
base_libbase_la_SOURCES += base/input.cpp
base_libbase_la_SOURCES += base/input.hpp
base_libbase_la_SOURCES += base/interner.hpp
base_libbase_la_SOURCES += base/mask.hpp
base_libbase_la_SOURCES += base/names.hpp
base_libbase_la_SOURCES += base/numbers.hpp
base_libbase_la_SOURCES += base/resources.hpp
base_libbase_la_SOURCES += base/text.cpp
base_libbase_la_SOURCES += base/text.hpp
