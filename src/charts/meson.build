charts_sources = files(
  'lag-axis.c',
  'lag-canvas.c',
  'lag-chart.c',
  'lag-comparison-chart.c',
  'lag-curve.c',
  'lag-export.c',
  'lag-labels.c',
  'lag-legend.c',
  'lag-line-breaks.c',
  'lag-map-chart.c',
  'lag-monitor-chart.c',
  'lag-plot-cursor.c',
  'lag-plot-draw.c',
  'lag-plot.c',
  'lag-projection.c',
  'lag-report-measurements.c',
  'lag-report.c',
  'lag-server-chart.c',
  'lag-sheet.c',
  'lag-timeline-chart.c',
  'lag-track.c',
  'lag-trend-chart.c',
)

charts_deps = [geo_dep, cairo_dep]
charts_dep = declare_dependency(
  link_with: static_library('lag-charts', charts_sources, dependencies: charts_deps),
  dependencies: charts_deps,
)
