#!/bin/sh
# One task over many repositories, with GNU parallel:  many-repos.sh "TASK" [PARALLEL'S OPTIONS] < folders.txt
# It prints a line for each: the folder, a tab and the JSON result. The exit code is the number that failed.
# To spread it over machines that have moonlet, a key and the folders, add:  --sshlogin host1,host2
# many-hosts.sh prints only JSON, and can resume.
set -eu
# In its command, parallel would fill in a task's {} and run its {= perl =}. So the task travels in a variable,
# behind an x, since --env takes a value that starts with "() {" for a function.
export RECIPE_TASK="x$1"
shift
# shellcheck disable=SC2016 # The job's shell expands these.
job='exec moonlet --dir="$1" --auto --quiet --format json --literal -- "${RECIPE_TASK#x}"'
parallel --jobs 4 --tag --quote --env RECIPE_TASK "$@" sh -c "$job" sh {}
