# Each target replays its seeds as an ordinary test. To fuzz one, with clang:
#
#   ./setup.sh packages clang libclang-rt-dev
#   CC=clang meson setup _fuzz -Dapp=false -Db_sanitize=address,undefined -Db_lundef=false \
#     -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
#   ninja -C _fuzz tests/wire/fuzz/fuzz-frames
#   mkdir -p _fuzz/corpus
#   G_SLICE=always-malloc _fuzz/tests/wire/fuzz/fuzz-frames -max_total_time=600 \
#     _fuzz/corpus tests/wire/fuzz/seeds/frames
#
# Keep what it finds as one more seed.
fuzz_targets = {
  'addresses': wire_dep,
  'configuration': server_dep,
  'datagrams': wire_dep,
  'fleets': wire_dep,
  'frames': wire_dep,
  'http2': server_dep,
  'icmp': wire_dep,
  'messages': wire_dep,
  'requests': server_dep,
  'results': [report_dep, wire_dep],
  'tokens': server_dep,
  'values': wire_dep,
  'visits': server_dep,
}
if build_client
  fuzz_targets += {'announcements': client_dep, 'netlink': client_dep}
  fuzz_targets += {'networks': config_dep, 'replies': client_dep, 'responses': client_dep}
endif

foreach target, tested : fuzz_targets
  source = files('fuzz-' + target + '.c')
  named = declare_dependency(compile_args: '-DFUZZ_TARGET="@0@"'.format(target))
  test_programs += {
    'name': 'fuzz-' + target,
    'sources': [source, files('replay.c')],
    'dependencies': [tested, named],
  }
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz-' + target, source,
      c_args: test_c_args,
      link_args: '-fsanitize=fuzzer',
      dependencies: tested,
    )
  endif
endforeach
