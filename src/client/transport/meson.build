client_sources += files(
  'lag-connection.c',
  'lag-deadline.c',
  'lag-dial.c',
  'lag-fetch.c',
  'lag-status.c',
  'lag-trust.c',
)
