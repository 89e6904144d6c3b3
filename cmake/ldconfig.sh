#!/bin/sh
# The .deb runs this after it is installed or removed. Unlike CPack's own script, it leaves the
# system's cache alone when dpkg works on another root.
set -e
[ -n "${DPKG_ROOT-}" ] || ldconfig
