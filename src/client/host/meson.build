client_sources += files(
  'lag-cpu.c',
  'lag-gateway.c',
  'lag-host.c',
  'lag-knocker.c',
  'lag-proxy.c',
  'lag-route.c',
)
