#!/usr/bin/env bash
# Checks each config of Lighthouse's CSV on a B70: legal, right, free of spills,
# and with as few load messages in the machine code as its load tiles allow.
#
#   tests/bench/winners.sh LIGHTHOUSE_WINNERS.csv
set -euo pipefail
xetune=$(dirname "$0")/../../build/bin/xetune

{
  IFS=, read -ra names
  while IFS=, read -ra values; do
    declare -A row=()
    config=
    for i in "${!names[@]}"; do
      row[${names[i]}]=${values[i]}
      ((i < 3)) || config+="${names[i]}: ${values[i]}, "
    done
    problem="{kernel: matmul, m: ${row[m]}, n: ${row[n]}, k: ${row[k]}}"
    flags=(--target b70 --problem "$problem" --config "{${config%, }}")
    echo "$problem"
    compiled=$("$xetune" compile "${flags[@]}")
    tail -n 2 <<<"$compiled"
    grep -q ' 0 bytes spilled, 0 bytes private' <<<"$compiled"

    # The compiler may unroll the loop, or remove a short one.
    assembly=$("$xetune" compile "${flags[@]}" --emit asm)
    dpas=$(grep -c ' dpas\.' <<<"$assembly")
    loads=$(grep 'load_block2d' <<<"$assembly" | grep -vc 'rd:0;')
    steps=$((dpas / (row[sg_m] * row[sg_n] * row[k_tile] / 2048)))
    per_step=$((row[sg_m] * row[k_tile] / (row[load_a_m] * row[load_a_k]) +
      row[sg_n] * row[k_tile] / (row[load_b_k] * row[load_b_n])))
    echo "  $loads load messages for $steps steps of $per_step load tiles"
    ((loads == steps * per_step))
    "$xetune" run "${flags[@]}" --device cpu --samples 0 2>/dev/null | tail -n 1
  done
} <"$1"
