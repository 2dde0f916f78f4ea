#!/bin/sh
# One task over many folders and machines, with GNU parallel and jq:
#
#   many-hosts.sh "TASK" LOG --sshlogin host1,host2 [PARALLEL'S OPTIONS] < folders.txt
#
# It prints a JSON object for each folder. The same call again runs only what LOG does not show as a success.
# Each host needs moonlet, Perl, the folders and a key of its own: --env would put yours into ssh's command line.
set -eu
fail() {
  echo "many-hosts.sh: $1" >&2
  exit 255
}
[ $# -ge 2 ] || fail "give a task and a file for the job log, and pipe the folders in"
command -v jq >/dev/null || fail "install jq"

# In its command, parallel would fill in a task's {} and run its {= perl =}. So the task travels in a variable,
# behind an x, since --env takes a value that starts with "() {" for a function.
export RECIPE_TASK="x$1"
log=$2
shift 2
# shellcheck disable=SC2016 # The job's shell expands these.
job='exec moonlet --dir="$1" --auto --quiet --format json --literal --no-stdin -- "${RECIPE_TASK#x}"'

# The log knows a job only by its number, so with another list or task it would skip work that was never done.
folders=$(mktemp)
trap 'rm -f "$folders"' EXIT
cat >"$folders"
sum=$(printf '%s\n' "$RECIPE_TASK" | cat - "$folders" | cksum)
if [ -s "$log" ] && [ "$sum" != "$(cat -- "$log.sum")" ]; then
  fail "$log is the log of another task or list; name a new file"
fi
echo "$sum" >"$log.sum"

# parallel has no option to flush its JSON, and an interrupt would lose results that the log counts as done.
# shellcheck disable=SC2016 # This is Perl. Its value becomes the job's $0.
flush='{= $Global::csv_fh->autoflush if $Global::csv_fh; $_ = "sh" =}'

# A pipe would lose parallel's exit code, so that goes through it as a last line.
{
  parallel --jobs 4 --quote --no-run-if-empty --env RECIPE_TASK \
    --joblog "$log" --resume-failed --results -.json "$@" sh -c "$job" "$flush" {} <"$folders" || echo $?
} | jq --compact-output --unbuffered '
  if type == "number" then . as $code | "" | halt_error($code) else {
    folder: .V[0],
    host: .Host,
    exit_code: (if .Signal > 0 then 128 + .Signal else .Exitval end),
    # A login script may print lines of its own.
    result: ([.Stdout | split("\n")[] | fromjson? | objects | select(.type == "result")] | last),
    stderr: .Stderr
  } end'
