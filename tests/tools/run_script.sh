#!/usr/bin/env bash
# Usage: [REWRITE=1] run_script.sh BIN_DIR SCRIPT
# Runs the commands of a script in an empty folder, and fails with a diff if they do anything other
# than the script says. With REWRITE=1, the script is changed to say what they did.
#
#   $ a command, for its own bash, with BIN_DIR first in PATH and the checkout in SOURCE
#   > a line of its standard output
#   ! a line of its standard error, with paths made relative to the folder
#   [2]    its exit status, unless that is 0
#   # a comment
set -euo pipefail

PATH=$(realpath "$1"):$PATH
script=$(realpath "$2")
SOURCE=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/work"
cd "$scratch/work"
export LC_ALL=C SOURCE

run() {
  local status=0
  bash -o pipefail -c "$1" </dev/null >../stdout 2>../stderr || status=$?
  sed 's/^./ &/; s/^/>/' ../stdout
  sed "s|$(pwd -P)/||g"'; s/^./ &/; s/^/!/' ../stderr
  ((status == 0)) || echo "[$status]"
}

while IFS= read -r line; do
  case $line in
    '$ '*)
      printf '%s\n' "$line"
      run "${line:2}"
      ;;
    '#'* | '') printf '%s\n' "$line" ;;
  esac
done <"$script" >../transcript

if [[ ${REWRITE-} == 1 ]]; then
  cp ../transcript "$script"
else
  diff --text --unified "$script" ../transcript
fi
