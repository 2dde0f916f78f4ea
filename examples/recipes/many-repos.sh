#!/bin/sh
# One task over many repositories, with GNU parallel:  many-repos.sh "TASK" [PARALLEL'S OPTIONS] < folders.txt
# It prints a line for each: the folder, a tab and the JSON result. The exit code is the number that failed.
# To spread it over machines that have moonlet, a key and the folders, add:  --sshlogin host1,host2
set -eu
task=$1
shift
parallel --jobs 4 --tag --quote "$@" moonlet --dir {} --auto --quiet --format json --literal -- "$task"
