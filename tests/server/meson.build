caller_dep = declare_dependency(
  link_with: static_library('caller', 'caller.c',
    c_args: test_c_args,
    dependencies: server_dep,
    build_by_default: false,
  ),
  dependencies: server_dep,
)

foreach name : ['parts', 'sessions', 'limits', 'coordinator', 'program']
  test_programs += {
    'name': 'server-' + name,
    'sources': files('test-@0@.c'.format(name)),
    'dependencies': name == 'coordinator' ? [caller_dep, geo_fixtures_dep] : [caller_dep],
    'depends': name == 'program' ? [server_exe] : [],
    'timeout': 120,
  }
endforeach
