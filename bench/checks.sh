#!/bin/sh
# checks.sh BUILD-FOLDER: times the yardstick kernels with each kind of check and with none; then, at the sizes of
# small_cases.cmake, against Oclgrind. The pattern leaves out bfs, which has a race by design, and so fails that check.
set -eu
build=${1:?usage: bench/checks.sh BUILD-FOLDER}
halyard=$build/lib/libhalyard-opencl.so,HALYARD_DEVICE=cpu
oclgrind=/usr/lib/oclgrind/liboclgrind-rt-icd.so

"$build/bench/yardstick" -c -K -r 3 -d "$(dirname "$0")/kernels" -k '????*' \
    "bounds=$halyard,HALYARD_CHECK=1" "races=$halyard,HALYARD_CHECK=races" \
    "limit=$halyard,HALYARD_TIME_LIMIT_MS=100000" "plain=$halyard"
echo
[ -e $oclgrind ] || { echo "checks.sh: Oclgrind is not installed" && exit; }
"$build/bench/yardstick" -c -K -r 1 -d "$build/bench/small/kernels" -k '????*' \
    "bounds=$halyard,HALYARD_CHECK=1" "races=$halyard,HALYARD_CHECK=races" \
    "oclgrind=$oclgrind" "ocl_races=$oclgrind,OCLGRIND_DATA_RACES=1" "plain=$halyard"
