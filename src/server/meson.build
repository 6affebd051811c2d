server_sources = files(
)

server_deps = [wire_dep, geo_dep, soup_dep]
server_dep = declare_dependency(
  link_with: static_library('lag-server', server_sources, dependencies: server_deps),
  dependencies: server_deps,
)
