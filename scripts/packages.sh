#!/bin/sh
# packages.sh GROUP...: installs the Debian or Ubuntu packages that are missing, saying which first.
set -eu

packages() {
    case $1 in
    build) echo gcc g++ cmake pkg-config ca-certificates python3-venv libglib2.0-dev libssl-dev \
        libcurl4-openssl-dev libmicrohttpd-dev libsimdjson-dev libunistring-dev \
        libavformat-dev libavcodec-dev libswresample-dev zlib1g-dev ;;
    demo) echo espeak-ng ;;
    test) echo ffmpeg locales time chromium ;;
    lint) echo clang-format clang-tidy libomp-dev ;;
    esac
}

# Elsewhere, CMake names whatever it cannot find.
command -v apt-get >/dev/null || exit 0

missing=
for group; do
    for package in $(packages "$group"); do
        # Ubuntu's Chromium is a snap. The one test that wants a browser skips without it.
        [ "$package" = chromium ] && ! grep -q '^ID=debian' /etc/os-release && continue
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
done
[ -n "$missing" ] || exit 0

echo "Installing with apt-get:$missing"
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
