#!/bin/sh
# Commits what is staged, with a message written from the diff. Arguments go to `git commit`, so -e lets you edit it.
set -eu
if git diff --cached --quiet; then
  echo "nothing is staged" >&2
  exit 1
fi
message=$(git diff --cached | moonlet --literal --quiet --no-session --dont-ask \
  "Write a commit message for this diff: a short imperative subject, then why. Reply with the message alone." -)
git commit --message "$message" "$@"
