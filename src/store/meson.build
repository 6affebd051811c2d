store_sources = files(
  'lag-audit.c',
  'lag-database.c',
  'lag-history.c',
  'lag-result-file.c',
)

store_deps = [wire_dep, sqlite_dep]
store_dep = declare_dependency(
  link_with: static_library('lag-store', store_sources, dependencies: store_deps),
  dependencies: store_deps,
)
