install_man('lagsight-server.1')
install_data('server.conf', install_dir: get_option('datadir') / 'lagsight')
install_data('lagsight-server.bash',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
  rename: 'lagsight-server',
)
install_data('lagsight-server.sysusers',
  install_dir: 'lib' / 'sysusers.d',
  rename: 'lagsight-server.conf',
)

configure_file(
  input: 'lagsight-server.service.in',
  output: 'lagsight-server.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib' / 'systemd' / 'system',
)
