#!/bin/sh
# Reviews what this branch adds to BASE (default main), prints the findings as JSON, and fails if there is a real bug.
# The branch's own scripts and settings are not trusted, and whatever would need approval is refused.
set -eu
diff=$(git diff "${1:-main}...HEAD")
review=$(printf '%s\n' "$diff" | moonlet --literal --quiet --no-session --dont-ask --max-turns 30 \
  --schema "$(dirname "$0")/review.schema.json" \
  "Review this diff, reading the code around it as needed. Fail it only for real bugs." -)
printf '%s\n' "$review"
printf '%s\n' "$review" | grep -Eq '"verdict": ?"pass"'
