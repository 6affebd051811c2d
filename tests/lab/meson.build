forwarder = executable('forwarder', 'forwarder.c',
  dependencies: base_dep,
  build_by_default: false,
)
