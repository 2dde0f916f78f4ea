#!/bin/sh
# Installs or upgrades moonlet from a release, without root.
#
#   sh install.sh [--prefix FOLDER] [ADDRESS]
#
# ADDRESS is the URL or the folder that holds the release's archives and SHA256SUMS. FOLDER is ~/.local by default.

# The shell reads up to the closing brace before it runs anything, so `curl | sh` does nothing if it is cut off.
{
set -eu

# The copy that is published with a release has its address here.
address=

usage='usage: sh install.sh [--prefix FOLDER] [ADDRESS]'
from_source='Build it from its source instead, with: cargo install --locked --path .'

fail() {
  printf 'install.sh: %s\n' "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null 2>&1
}

read_arguments() {
  prefix=${HOME:+$HOME/.local}
  while [ $# != 0 ]; do
    case $1 in
      -h | --help) echo "$usage" && exit ;;
      --prefix) prefix=${2:-} && shift $(($# > 1)) ;;
      --prefix=*) prefix=${1#*=} ;;
      -*) fail "there is no option $1; $usage" ;;
      *) if [ $# = 1 ]; then address=$1; else fail "the address comes last; $usage"; fi ;;
    esac
    shift
  done
  [ -n "$address" ] || fail "name the URL or the folder of a release; $usage"
  case $prefix in
    '') fail "name the folder to install in; $usage" ;;
    # A shell leaves the tilde of --prefix=~/x alone.
    \~ | \~/*) prefix=$HOME${prefix#?} ;;
    /*) ;;
    *) prefix=$PWD/$prefix ;;
  esac
  prefix=${prefix%/} address=${address%/}
}

choose_target() {
  case $(uname -s)/$(uname -m) in
    Linux/x86_64) target=x86_64-unknown-linux-gnu ;;
    Linux/aarch64 | Linux/arm64) target=aarch64-unknown-linux-gnu ;;
    # An ARM64 kernel says armv8l to a 32-bit system.
    Linux/armv7l | Linux/armv8l) target=armv7-unknown-linux-gnueabihf ;;
    Linux/*) fail "there is no binary for $(uname -m), only for x86-64, ARM64 and ARMv7. $from_source" ;;
    Darwin/*) fail "there is no binary for macOS. $from_source" ;;
    *) fail "moonlet does not run on $(uname -s). Use Linux; on Windows, that is WSL." ;;
  esac
}

# fetch NAME puts that file of the release into the scratch folder.
fetch() {
  case $address in
    *://*)
      if has curl; then
        curl --fail --silent --show-error --location --proto-redir "=https,${address%%:*}" \
          --connect-timeout 30 --speed-time 60 --output "$scratch/$1" "$address/$1"
      elif has wget; then
        wget -q -O "$scratch/$1" "$address/$1"
      else
        fail "install curl or wget, or download the release by other means and name its folder."
      fi
      ;;
    *) cp "$address/$1" "$scratch/$1" ;;
  esac || fail "could not get $address/$1. Check the address and the connection."
}

download() {
  fetch SHA256SUMS
  # The list gives the version, so an address such as "latest" works.
  line=$(grep -E "^[0-9a-f]{64}  moonlet-[0-9A-Za-z.+-]+-$target\.tar\.gz\$" "$scratch/SHA256SUMS") ||
    fail "$address/SHA256SUMS lists no archive for $target. $from_source"
  archive=${line#*  }
  [ "$archive" = "${line##*  }" ] || fail "$address/SHA256SUMS lists several versions. Name a single release."
  fetch "$archive"
  [ "$(sha256sum <"$scratch/$archive")" = "${line%% *}  -" ] ||
    fail "$archive does not match its checksum. Try again, and if it stays so, tell those who published it."
  # With -o, root does not take the owners from the archive.
  tar -xzof "$scratch/$archive" -C "$scratch" || fail "could not unpack $archive in $scratch. TMPDIR names another place."
  tree=$scratch/${archive%.tar.gz}
}

# Like `mkdir -p`, but it notes what it made, the deepest first.
make_folder() {
  [ -d "${1:-/}" ] && return
  make_folder "${1%/*}" && mkdir "$1" || return
  made="$1
$made"
}

# All that can fail for want of room or rights happens beside the old files. Only then does each take its place,
# by a rename, which a running moonlet does not notice.
install_files() {
  files=$(cd "$tree" && find share bin -type f)
  for file in $files; do
    if [ -d "$prefix/$file" ] || ! make_folder "$prefix/${file%/*}" || ! cp "$tree/$file" "$prefix/$file.new$$"; then
      fail "could not write $prefix/$file. Make room there, or name another folder with --prefix."
    fi
  done
  version=$("$prefix/bin/moonlet.new$$" --version </dev/null) ||
    fail "the binary for $target does not run in $prefix/bin. Try another --prefix. Or: $from_source"
  trap '' HUP INT TERM
  for file in $files; do
    mv -f "$prefix/$file.new$$" "$prefix/$file"
  done
  made=
}

clean_up() {
  set +e
  for file in $files; do rm -f "$prefix/$file.new$$"; done 2>/dev/null
  printf %s "$made" | while IFS= read -r folder; do rmdir "$folder"; done
  rm -rf "$scratch"
}

report() {
  printf 'Installed %s as %s\n' "$version" "$prefix/bin/moonlet"
  case :$PATH: in
    *:"$prefix/bin":* | *:"$prefix/bin/":*)
      found=$(command -v moonlet)
      cmp -s "$found" "$prefix/bin/moonlet" || printf '%s comes before it on your PATH. Remove that one.\n' "$found"
      ;;
    *) printf '%s\n' "That folder is not on your PATH. Add this line to ~/.profile, and log in again:" \
      "  export PATH=\"$prefix/bin:\$PATH\"" ;;
  esac
}

read_arguments "$@"
choose_target
for tool in sha256sum tar gzip; do
  has $tool || fail "$tool is missing. Install it, and try again."
done
files='' made=''
scratch=$(mktemp -d) || fail "could not make a temporary folder. TMPDIR names another place."
trap clean_up EXIT
trap 'exit 1' HUP INT TERM
download
install_files
report
}
