#!/bin/sh
# Runs a command where it may mount file systems, unseen by other processes and without root.
if ! refusal=$(unshare -Urm true 2>&1); then
  echo "skipped, because this system refuses a user and mount namespace: $refusal"
  exit 77
fi
TAMIS_OWN_MOUNTS=1 exec unshare -Urm "$@"
