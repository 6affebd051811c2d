app_test_env = test_env + {
  'GSETTINGS_SCHEMA_DIR': meson.project_build_root() / 'data',
  # The leak checker misreads the thread-local storage of the modules that GTK loads, and crashes.
  'ASAN_OPTIONS': 'intercept_tls_get_addr=0',
}

if python.found()
  test('window', python,
    args: ['-B', files('test-window.py'), app_exe, server_exe],
    depends: compiled_schemas,
    env: app_test_env,
    priority: 600,
    timeout: 600,
  )
  benchmark('window-cost', python,
    args: ['-B', files('bench-window.py'), app_exe],
    depends: compiled_schemas,
    env: app_test_env,
    timeout: 0,
  )
endif
