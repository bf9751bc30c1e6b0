#!/bin/sh
# libraries.sh RUNTIME ICD: both need the C library alone and are small, and the ICD exports only its entry points.
set -eu
runtime=$1 icd=$2
stripped=$(mktemp)
trap 'rm -f "$stripped"' EXIT

fail() {
    echo "error: $*" >&2
    exit 1
}

needs() {
    readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'
}

if needs "$runtime" | grep -q asan; then
    echo "skipped: a sanitized build links the sanitizer's library"
    exit 77
fi

for library in "$runtime" "$icd"; do
    needs "$library" | grep -q '^libc\.so' || fail "cannot read what $library links"
    others=$(needs "$library" | grep -Ev '^(libc|libm|libhalyard|ld-linux[^.]*)\.so' || true)
    [ -z "$others" ] || fail "$library links $others"
    if readelf --dynamic "$library" | grep 'RUNPATH.*\(\[:\|::\|:\]\)'; then fail "$library searches the current folder"; fi
    strip -o "$stripped" "$library"
    size=$(wc -c <"$stripped")
    echo "$library: $size bytes stripped"
    [ "$size" -lt 2000000 ] || fail "$library is not under 2 MB"
done

exports=$(nm --dynamic --defined-only --format=just-symbols "$icd" | LC_ALL=C sort | xargs)
[ "$exports" = "clGetExtensionFunctionAddress clGetPlatformInfo clIcdGetPlatformIDsKHR" ] || fail "the ICD exports $exports"
