#!/bin/sh
# checks.sh BUILD-FOLDER: times the yardstick kernels with each kind of check, and with none.
# The pattern leaves out bfs, which has a race by design, and so fails that check.
set -eu
library=${1:?usage: bench/checks.sh BUILD-FOLDER}/lib/libhalyard-opencl.so,HALYARD_DEVICE=cpu
exec "$1/bench/yardstick" -c -K -r 3 -d "$(dirname "$0")/kernels" -k '????*' \
    "bounds=$library,HALYARD_CHECK=1" "races=$library,HALYARD_CHECK=races" \
    "limit=$library,HALYARD_TIME_LIMIT_MS=100000" "plain=$library"
