#!/bin/sh
# amd_code.sh HALYARD COMPILE_ONLY CASE...: Mesa's AMD driver, with no GPU, must turn each kernel into RDNA 2 code
# that writes memory. Run it through on-device, for the validation layer.
set -eu
halyard=$1 compile_only=$2
shift 2

driver=/usr/share/vulkan/icd.d/radeon_icd.$(uname -m).json
[ -f "$driver" ] || { echo "skipped: RADV is not installed" && exit 77; }
export VK_ICD_FILENAMES="$driver" RADV_FORCE_FAMILY=navi21 RADV_DEBUG=shaders
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

fail() {
    tail -n 30 "$folder/log"
    echo "error: $case: $*" >&2
    exit 1
}

compile() {
    HALYARD_CACHE_DIR=$folder/cache "$compile_only" "$case" "$folder/kernel.brig" >"$folder/log" 2>&1 || fail "it was not compiled"
}

for case; do
    "$halyard" compile "$case" -o "$folder/kernel.brig"
    compile
    grep -q 'RADV NAVI21' "$folder/log" || fail "some other device compiled it"
    # The disassembly, unlike the compiler's earlier forms, has each instruction's encoding.
    grep -E '; [0-9a-f]{8}( [0-9a-f]{8})*$' "$folder/log" >"$folder/code" || fail "there is no machine code"
    grep -q s_endpgm "$folder/code" || fail "the code has no end"
    grep -Eq 'global_(store|atomic)' "$folder/code" || fail "the code writes nothing"
    echo "$(basename "$case" .cl): $(wc -l <"$folder/code") instructions"
done

compile
if grep -q s_endpgm "$folder/log"; then fail "the pipeline was not taken from the disk cache the second time"; fi
