foreach name : ['fleet', 'line', 'relay']
  test_programs += {
    'name': 'demo-' + name,
    'sources': files('test-@0@.c'.format(name)),
    'dependencies': demo_dep,
  }
endforeach
