charts_sources = files(
)

charts_deps = [geo_dep, cairo_dep]
charts_dep = declare_dependency(
  link_with: static_library('lag-charts', charts_sources, dependencies: charts_deps),
  dependencies: charts_deps,
)
