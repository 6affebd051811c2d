test_programs += {
  'name': 'history',
  'sources': files('test-history.c', 'lag-test-runs.c'),
  'dependencies': store_dep,
}

benchmark('history-listing',
  executable('bench-history', 'bench-history.c', 'lag-test-runs.c',
    c_args: test_c_args,
    dependencies: store_dep,
    build_by_default: false,
  ),
  timeout: 300,
)
