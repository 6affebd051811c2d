geo_sources = files(
)

geo_deps = [measure_dep, maxminddb_dep]
geo_dep = declare_dependency(
  link_with: static_library('lag-geo', geo_sources, dependencies: geo_deps),
  dependencies: geo_deps,
)
