# shellcheck shell=bash disable=SC2034
# What the tests share. .ci/release starts each as root of new namespaces, with BINARY RELEASE_FOLDER EMPTY_FOLDER.

set -euo pipefail
binary=$1 dist=$2 work=$3 repository=$PWD
source release/identify.sh "$binary"
source release/test/emulate.sh "$binary"
# A version manager's python3 may need the real HOME.
python=$(python3 -c 'import sys; print(sys.executable)')

cd "$work"
unset "${!XDG_@}" "${!MOONLET_@}" "${!LLM_@}" {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
export HOME=$work/home TMPDIR=$work/tmp LC_ALL=C.UTF-8
mkdir "$HOME" "$TMPDIR"

version=$("$binary" --version | cut -d ' ' -f 2)
archive=moonlet-$version-$target.tar.gz

fail() {
  printf 'FAILED at %s:%s: %s\n' "$0" "${BASH_LINENO[-2]}" "$*" >&2
  exit 1
}

# expect CODE TEXT COMMAND... requires that exit code, and that text in what the command prints. That is left in $output.
expect() {
  local code=0
  output=$("${@:3}" 2>&1) || code=$?
  [[ $code = "$1" && $output = *"$2"* ]] || fail "wanted $1 and \"$2\", but got $code and: $output"
}

# same WANTED GOT
same() {
  [ "$1" = "$2" ] || fail $'\n'"$(diff <(echo "$1") <(echo "$2"))"
}

# installer [SCRIPT] prints install.sh as it would run on $kernel and $machine. A function hides uname even from busybox.
installer() {
  echo "uname() { if [ \$1 = -s ]; then echo ${kernel:-Linux}; else echo $machine; fi; }"
  cat "${1:-$repository/install.sh}"
}

# Serves this folder at $files, and a model at model.test:$model_port. The authority for that name is in ca.pem.
start_servers() {
  local request=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 1) files_port
  expect 0 '' "${request[@]}" -subj /CN=authority -keyout ca.key -out ca.pem
  expect 0 '' "${request[@]}" -subj /CN=model.test -keyout model.key -out model.pem -CA ca.pem -CAkey ca.key \
    -addext subjectAltName=DNS:model.test -addext basicConstraints=CA:FALSE
  ip link set lo up
  coproc "$python" "$repository/release/test/servers.py"
  # shellcheck disable=SC2064
  trap "kill $!" EXIT
  read -r -t 30 files_port model_port <&"${COPROC[0]}"
  files=http://127.0.0.1:$files_port
  ln -s "$dist" release
}
