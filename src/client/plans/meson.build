client_sources += files(
  'lag-bufferbloat.c',
  'lag-flow.c',
  'lag-gauge.c',
  'lag-household.c',
  'lag-peer.c',
  'lag-plan.c',
  'lag-selection.c',
  'lag-solo.c',
  'lag-watch.c',
  'lag-world.c',
)
