demo_sources = files(
)

demo_deps = [server_dep]
demo_dep = declare_dependency(
  link_with: static_library('lag-demo', demo_sources, dependencies: demo_deps),
  dependencies: demo_deps,
)
