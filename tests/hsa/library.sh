#!/bin/sh
# library.sh CC LIBRARY: it exports the functions of the three headers, as ROCR_1, and no more; and needs only ours and libc.
set -eu
cc=$1 library=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

needs=$(readelf --dynamic "$library" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
if echo "$needs" | grep -q asan; then
    echo "skipped: a sanitized build links the sanitizer's library"
    exit 77
fi
echo "$needs" | grep -q '^libhalyard\.so'
if echo "$needs" | grep -Ev '^(libc|libm|libhalyard|ld-linux[^.]*)\.so'; then exit 1; fi
readelf --dynamic "$library" | grep -q 'SONAME.*\[libhsa-runtime64\.so\.1\]'

printf '#include <hsa/%s.h>\n' hsa hsa_ext_finalize hsa_ext_image | "$cc" -DLITTLEENDIAN_CPU -E -P - | tr '\n' ' ' |
    grep -Eo 'hsa_[a-z0-9_]+ *\( *[^* ]' | sed 's/ *(.*/@@ROCR_1/' | sort -u >"$work/declared"
nm --dynamic --defined-only --format=just-symbols "$library" | grep -vx ROCR_1 | sort >"$work/exported"
diff "$work/declared" "$work/exported"
