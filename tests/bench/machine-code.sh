#!/usr/bin/env bash
# Compares the machine code that two xetune programs make for the same config:
# the first program's default, for every problem of the run files. It exits with
# 1 if the second program's code is worse by any count.
#
#   tests/bench/machine-code.sh OLD_XETUNE NEW_XETUNE [RUN_FILE...]
#
# The run files are those of configs/ unless some are given. The code is for the
# default target.
set -euo pipefail
shopt -s inherit_errexit
old=$(realpath "$1") new=$(realpath "$2")
shift 2
(($# > 0)) || set -- "$(dirname "$0")"/../../configs/*.yaml
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

compile() {
  "$1" compile --problem "$problem" --config "$config" --json "${@:2}"
}

# Equal SPIR-V needs no ocloc.
spirv_hash() {
  XETUNE_OCLOC=none compile "$1" 2>/dev/null | jq -er .binary_hash
}

# Prints the counts, and leaves the instructions in the file $2. The disassembler
# shows the padding after a kernel as `illegal`.
counts() {
  compile "$1" --emit asm -o "$work/asm" >"$work/json"
  sed -E 's/ *\/\/.*//; /^ *$/d; /^L[0-9]+:/d; /^ *illegal/d' "$work/asm" >"$2"
  jq -c --argjson all "$(wc -l <"$2")" '.binary | {all: $all, run: ([.counts[]?.instructions] | add),
    spill_bytes, private_bytes, registers} | map_values(values)' "$work/json"
}

for file; do
  "$old" space "$file" --top 1 --json | jq -c '.problem, .config' >"$work/defaults"
  while read -r problem && read -r config; do
    hash_before=$(spirv_hash "$old")
    hash_after=$(spirv_hash "$new")
    verdict="same SPIR-V"
    if [[ $hash_before != "$hash_after" ]]; then
      before=$(counts "$old" "$work/old")
      after=$(counts "$new" "$work/new")
      verdict="same code"
      cmp -s "$work/old" "$work/new" ||
        verdict=$(jq -rn --argjson a "$before" --argjson b "$after" '$a | keys_unsorted
          | (if any($b[.] > $a[.]) then "worse" else "no worse" end) + " ("
            + (map("\(.) \($a[.])" + if $a[.] == $b[.] then "" else " -> \($b[.])" end)
               | join(", ")) + ")"')
    fi
    echo "$verdict: $problem" | tee -a "$work/verdicts"
  done <"$work/defaults"
done
sed -E 's/ ?[(:].*//' "$work/verdicts" | sort | uniq -c
! grep -q '^worse' "$work/verdicts"
