client_sources += files(
  'lag-bufferbloat.c',
  'lag-gauge.c',
  'lag-household.c',
  'lag-plan-flow.c',
  'lag-plan-peer.c',
  'lag-plan.c',
  'lag-selection.c',
  'lag-solo.c',
  'lag-watch.c',
  'lag-world.c',
)
