extender_rig = static_library('extender-rig', 'mock.c', 'witness.c',
  c_args: test_c_args,
  dependencies: client_dep,
  build_by_default: false,
)

foreach name : ['coordinator', 'faults', 'our-server', 'transport', 'upload-writer']
  test_programs += {
    'name': 'extender-' + name,
    'sources': files('test-' + name + '.c'),
    'dependencies': [declare_dependency(link_with: extender_rig), client_dep, server_dep],
    'timeout': 120,
  }
endforeach
