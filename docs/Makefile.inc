## Pages go in dist_doc_DATA, man pages in dist_man_MANS.
