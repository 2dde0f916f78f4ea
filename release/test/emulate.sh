# shellcheck shell=bash disable=SC2154
# Sourced after identify.sh, as root of a new user and mount namespace, with a binary as its argument. That namespace
# alone then hands such binaries to the emulator.

if [ -n "$emulator" ]; then
  if ! mount -t binfmt_misc none /proc/sys/fs/binfmt_misc; then
    echo "Testing an ARM binary needs Linux 6.7 or later, with binfmt_misc. This is $(uname -r)." >&2
    exit 1
  fi
  # Byte 18 of an ELF file names its machine.
  printf ':arm:M:18:\\x%s\\x00::%s:' "$(od -An -tx1 -j18 -N1 "$1" | tr -d ' ')" "$(command -v "$emulator")" \
    >/proc/sys/fs/binfmt_misc/register
fi
