scenes_dep = declare_dependency(
  link_with: static_library('lag-scenes', 'lag-scenes.c',
    build_by_default: false,
    c_args: test_c_args,
    dependencies: charts_dep,
  ),
  dependencies: charts_dep,
)

foreach name : ['axis', 'export', 'layout', 'plots']
  test_programs += {
    'name': 'chart-' + name,
    'sources': files('test-@0@.c'.format(name)),
    'dependencies': [scenes_dep],
    'timeout': 120,
  }
endforeach
