synthetic_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library('synthetic', 'synthetic.c',
    c_args: test_c_args,
    dependencies: measure_dep,
    build_by_default: false,
  ),
  dependencies: measure_dep,
)

foreach name : [
  'text', 'formulas', 'world', 'bufferbloat', 'diagnosis', 'monitor', 'document', 'recordings',
]
  test_programs += {
    'name': 'measure-' + name,
    'sources': files('test-@0@.c'.format(name)),
    'dependencies': synthetic_dep,
    'timeout': 180,
  }
endforeach
