client_sources = files(
  'lag-blame.c',
  'lag-check.c',
  'lag-context.c',
  'lag-endpoint.c',
  'lag-files.c',
  'lag-locate.c',
  'lag-memory.c',
  'lag-network.c',
  'lag-options.c',
  'lag-run.c',
  'lag-runner.c',
)

subdir('transport')
subdir('extender')
subdir('http')
subdir('host')
subdir('plans')

client_deps = [wire_dep, geo_dep, soup_dep]
client_dep = declare_dependency(
  link_with: static_library('lag-client', client_sources, dependencies: client_deps),
  dependencies: client_deps,
)
