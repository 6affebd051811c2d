measure_sources = files(
  'lag-error.c',
  'lag-json.c',
  'lag-names.c',
  'lag-place.c',
  'lag-recording.c',
  'lag-saturation.c',
  'lag-score.c',
  'lag-series.c',
  'lag-stats.c',
  'lag-text.c',
)

measure_deps = [base_dep]
measure_dep = declare_dependency(
  link_with: static_library('lag-measure', measure_sources, dependencies: measure_deps),
  dependencies: measure_deps,
)
