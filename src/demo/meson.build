demo_sources = files(
  'lag-demo.c',
  'lag-line.c',
  'lag-pipe.c',
  'lag-relay.c',
)

demo_deps = [client_dep, server_dep]
demo_dep = declare_dependency(
  link_with: static_library('lag-demo', demo_sources, dependencies: demo_deps),
  dependencies: demo_deps,
)
