#!/usr/bin/env bash
# Installs what is missing on Debian or Ubuntu, builds Lagsight, and then runs or tests it.
set -euo pipefail
cd "$(dirname "$0")"

build_dir=${LAGSIGHT_BUILD_DIR:-_build}

build_packages=(
  gcc libc6-dev meson ninja-build pkg-config gettext libxml2-utils
  libglib2.0-dev libsoup-3.0-dev libjson-glib-dev libssl-dev libmaxminddb-dev libsqlite3-dev
  libcairo2-dev libpango1.0-dev libgtk-4-dev libadwaita-1-dev
  glib-networking ca-certificates tzdata adwaita-icon-theme librsvg2-common fonts-cantarell
)
test_packages=(
  python3 python3-pyatspi xvfb xauth dbus at-spi2-core xdotool imagemagick
  desktop-file-utils appstream poppler-utils locales iproute2 nftables iperf3 util-linux
)
benchmark_packages=(irtt openssl ethtool)

install_missing() {
  local missing=() as_root=() package

  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Going on, assuming that you have these: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# The folder, then its options. They apply to a folder that exists already, too.
build() {
  if [[ -f $1/build.ninja ]]; then
    meson configure "$@"
  else
    meson setup "$@"
  fi
  meson compile -C "$1"
}

command=${1:-}
shift || true
case $command in
run)
  install_missing "${build_packages[@]}"
  build "$build_dir" -Dtests=false
  if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; then
    exec meson devenv -C "$build_dir" -w "$PWD" lagsight "$@"
  fi
  echo "There is no display, so here is the command-line demo. It takes two minutes."
  exec "$build_dir/src/cli/lagsight-cli" world --demo "$@"
  ;;
test)
  install_missing "${build_packages[@]}" "${test_packages[@]}"
  build "$build_dir" -Dtests=true
  # The long tests mostly wait on real sockets, so more run at once than there are cores.
  meson test -C "$build_dir" --print-errorlogs --num-processes 6 "$@"
  ;;
benchmark)
  install_missing "${build_packages[@]}" "${test_packages[@]}" "${benchmark_packages[@]}"
  build "$build_dir-release" --buildtype=release
  meson test -C "$build_dir-release" --benchmark --verbose "$@"
  ;;
packages)
  install_missing "${build_packages[@]}" "${test_packages[@]}" "$@"
  ;;
*)
  cat >&2 <<'END'
Usage: ./setup.sh run [OPTION…]      start the app, or the command-line demo without a display
       ./setup.sh test [NAME…]       run the tests
       ./setup.sh benchmark [NAME…]  run the benchmarks on a release build
       ./setup.sh packages [NAME…]   only install what the tests need, and any others named
END
  exit 2
  ;;
esac
