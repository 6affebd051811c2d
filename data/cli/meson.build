if build_cli
  install_man('lagsight-cli.1')
  install_data('lagsight-cli.bash',
    install_dir: get_option('datadir') / 'bash-completion' / 'completions',
    rename: 'lagsight-cli',
  )
endif
