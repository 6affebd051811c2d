if python.found()
  test('layers', python, args: [files('check-layers.py'), meson.project_source_root() / 'src'])
endif
