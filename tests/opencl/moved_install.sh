#!/bin/sh
# moved_install.sh CMAKE BUILD-FOLDER WITHOUT-COMPILER: a moved install compiles, and runs BRIG with its compiler deleted.
set -eux
cmake=$1 build=$2 without_compiler=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$cmake" --install "$build" --prefix "$work/first" >/dev/null
mv first "moved prefix"
prefix="$work/moved prefix"
ldd "$prefix/bin/halyard" "$prefix/lib/libhalyard-opencl.so" >linked
if grep -F "$build" linked; then exit 1; fi

echo 'kernel void square(global int *n) { *n *= *n; }' >square.cl
HALYARD_CACHE_DIR=$work/first-cache "$prefix/bin/halyard" compile square.cl -o square.brig
rm "$(find "$prefix" -name halyard-hlc)"

mkdir vendors
echo "$prefix/lib/libhalyard-opencl.so" >vendors/halyard.icd
export HALYARD_DEVICE=host HALYARD_CACHE_DIR="$work/empty-cache" OCL_ICD_VENDORS="$work/vendors"
"$without_compiler" square.brig
