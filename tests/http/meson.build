test_programs += [
  {
    'name': 'saved-networks',
    'sources': files('test-saved-networks.c'),
    'dependencies': [client_dep],
  },
  {
    'name': 'geoip-download',
    'sources': files('test-geoip-download.c'),
    'dependencies': [client_dep, mmdb_writer_dep],
  },
]

if python.found()
  standin_dep = declare_dependency(
    sources: files('standin.c'),
    compile_args: '-DPYTHON="@0@"'.format(python.full_path()),
    dependencies: client_dep,
  )
  test_programs += [
    {
      'name': 'networks',
      'sources': files('test-networks.c'),
      'dependencies': [standin_dep, mmdb_writer_dep],
    },
    {
      'name': 'http-endpoint',
      'sources': files('test-endpoint.c'),
      'dependencies': [standin_dep],
      'timeout': 120,
    },
  ]
endif
