store_sources = files(
  'lag-database.c',
  'lag-history.c',
)

store_deps = [measure_dep, sqlite_dep]
store_dep = declare_dependency(
  link_with: static_library('lag-store', store_sources, dependencies: store_deps),
  dependencies: store_deps,
)
