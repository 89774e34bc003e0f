noinst_LTLIBRARIES += job/libjob.la

job_libjob_la_SOURCES =
job_libjob_la_SOURCES += job/gres.cpp
job_libjob_la_SOURCES += job/gres.hpp
job_libjob_la_SOURCES += job/job.hpp
job_libjob_la_SOURCES += job/accounting_note.cpp
job_libjob_la_SOURCES += job/accounting_note.hpp
job_libjob_la_SOURCES += job/note.cpp
job_libjob_la_SOURCES += job/note.hpp
job_libjob_la_SOURCES += job/options.cpp
job_libjob_la_SOURCES += job/options.hpp
job_libjob_la_SOURCES += job/request.cpp
job_libjob_la_SOURCES += job/request.hpp
job_libjob_la_SOURCES += job/variants.cpp
job_libjob_la_SOURCES += job/variants.hpp
