wire_sources = files(
)

wire_deps = [measure_dep, openssl_dep]
wire_dep = declare_dependency(
  link_with: static_library('lag-wire', wire_sources, dependencies: wire_deps),
  dependencies: wire_deps,
)
