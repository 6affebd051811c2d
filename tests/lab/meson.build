forwarder = executable('forwarder', 'forwarder.c',
  dependencies: base_dep,
  build_by_default: false,
)

if python.found()
  lab_args = [files('lab.py'), '--build', meson.project_build_root()]
  lab_programs = [cli_exe, server_exe, forwarder]

  # These two rows ask only for the right name and the right warning, so a busy machine passes.
  foreach name, row : {
    'loss-based-sender-shows-bloat': 'sender.default',
    'fast-link-is-kept-up-with-or-flagged': 'speed.world',
  }
    test('lab-' + name, python,
      args: lab_args + row,
      depends: lab_programs,
      env: test_env,
      priority: 180,
      timeout: 180,
    )
  endforeach

  benchmark('lab', python,
    args: lab_args + ['--keep', meson.current_build_dir() / 'results'],
    depends: lab_programs,
    env: test_env,
    timeout: 3600,
    verbose: true,
  )
endif
