server_sources = files(
  'lag-admission.c',
  'lag-bulk-download.c',
  'lag-bulk-upload.c',
  'lag-bulk.c',
  'lag-health.c',
  'lag-hub.c',
  'lag-identity.c',
  'lag-inbound.c',
  'lag-ledger.c',
  'lag-listener.c',
  'lag-metrics.c',
  'lag-origin.c',
  'lag-peer.c',
  'lag-ping-clock.c',
  'lag-quota.c',
  'lag-reactor.c',
  'lag-roster.c',
  'lag-routes.c',
  'lag-server-api.c',
  'lag-server-config.c',
  'lag-server-lease.c',
  'lag-server-reload.c',
  'lag-server-session-loads.c',
  'lag-server-session-report.c',
  'lag-server-session.c',
  'lag-server-socket.c',
  'lag-server-transfer.c',
  'lag-server.c',
  'lag-source.c',
  'lag-stock-load.c',
  'lag-ticket-book.c',
  'lag-udp-echo.c',
)

server_deps = [wire_dep, geo_dep, soup_dep, dependency('threads')]
server_dep = declare_dependency(
  link_with: static_library('lag-server', server_sources, dependencies: server_deps),
  dependencies: server_deps,
)

server_exe = executable('lagsight-server', 'main.c', dependencies: server_dep, install: true)
