subdir('measure')
subdir('wire')
subdir('geo')
subdir('server')

if build_client
  subdir('client')
  subdir('demo')
  subdir('store')
  subdir('charts')
endif
if build_cli
  subdir('cli')
endif
if build_app
  subdir('app')
endif
