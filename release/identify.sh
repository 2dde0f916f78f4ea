# shellcheck shell=bash disable=SC2034
# Sourced with a binary as its argument, this tells from the binary itself which machine it is for:
#
#   target        Rust's name
#   system        GCC's name
#   architecture  Debian's name
#   machine       what `uname -m` says there
#   emulator      the program that runs it here, or nothing if it needs none

case $(LC_ALL=C readelf --file-header "$1" | sed -n 's/^ *Machine: *//p') in
  *X86-64) target=x86_64-unknown-linux-gnu system=x86_64-linux-gnu architecture=amd64 machine=x86_64 ;;
  AArch64) target=aarch64-unknown-linux-gnu system=aarch64-linux-gnu architecture=arm64 machine=aarch64 ;;
  ARM) target=armv7-unknown-linux-gnueabihf system=arm-linux-gnueabihf architecture=armhf machine=armv7l ;;
  *)
    echo "$1 is no Linux binary for x86-64, ARM64 or ARMv7. release/compile makes one." >&2
    exit 1
    ;;
esac

emulator=
if [ "$machine" != "$(uname -m)" ]; then
  emulator=qemu-${system%%-*}
  if ! command -v "$emulator" >/dev/null; then
    echo "$emulator is missing. On Debian and Ubuntu, install the package qemu-user." >&2
    exit 1
  fi
fi
