#!/usr/bin/env bash
# Runs oneDNN's kernel and xetune's for the same problems on the simulator, and
# prints the instructions that each executes, the bytes that each loads, and those
# that each moves to and from SLM. These are counts, not times. OpenVINO launches
# oneDNN's kernels and its own attention, and each result is compared with NumPy's.
# It needs `scripts/setup --tests`.
#
#   [BUDGET=TRIALS] tests/bench/onednn-on-sim.sh [b580|ptl ['KIND SIZE...'...]]
#
# tests/measure/sim/openvino.py lists the kinds and their sizes. xetune's kernel is
# its default config, or with a BUDGET the winner of a search on the model.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/../.."

state=${XDG_DATA_HOME:-$HOME/.local/share}/xetune build=${BUILD:-$PWD/build}
declare -A gpus=([b580]=bmg:0xe20b:5x4x8 [ptl]=ptl:0xb080:2x6x8)
export TARGET=${1:-b580}
cases=("${@:2}")
if ((${#cases[@]} == 0)); then
  cases=({f16,int4,int4-int8}" "{"1 4096 4096","32 4096 4096","512 2048 2048","4096 1024 1024"}
    "attention 8 1024 1024 128" "attention 32 1 2048 128" "conv 4 56 128 128")
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

problem_of() {
  local gemm="m: $2, n: $3, k: $4, out: f16, transpose_b: true"
  case $1 in
  f16) echo "{kernel: matmul, $gemm}" ;;
  int4) echo "{kernel: scaled_matmul, $gemm, weights: int4, group_size: 128}" ;;
  int4-int8) echo "{kernel: scaled_matmul, $gemm, dtype: i8, weights: int4, group_size: 128}" ;;
  attention) echo "{kernel: attention, heads: $2, seq: $3, kv_seq: $4, head_dim: $5}" ;;
  conv) echo "{kernel: conv2d, batch: $2, height: $3, width: $3, channels: $4, filters: $5, window: [3, 3], padding: 1}" ;;
  esac
}

# Each of these prints those three counts. OpenVINO's copies between layouts
# and its quantizing of A do not count.
theirs() {
  OPENCL_LAYERS=$build/lib/SimLayer.so scripts/with-real-driver "${gpus[$TARGET]}" \
    "$state/python/bin/python" tests/measure/sim/openvino.py "$state/openvino" "$@" |
    tee "$work/log" >&2
  awk '/^ran / && !/reorder|permute|quantize/ { run += $3; bytes += $7; slm += $10 }
    END { printf "%.0f %.0f %.0f", run, bytes, slm; exit !run }' "$work/log"
}

ours() {
  local flags=(--problem "$(problem_of "$@")" --target "$TARGET" --db "$work/db")
  [[ -z ${BUDGET:-} ]] || "$build/bin/xetune" tune "${flags[@]}" --device model --budget "$BUDGET" >&2
  "$build/bin/xetune" run "${flags[@]}" --device sim --samples 0 --json |
    jq -er 'select(.verified).counts | "\(.instructions) \(.load_bytes) \(.slm_bytes)"'
}

for each in "${cases[@]}"; do
  read -ra words <<<"$each"
  peer=$(theirs "${words[@]}")
  own=$(ours "${words[@]}")
  echo "$peer $own $each" >>"$work/counts"
done
awk 'BEGIN {
    format = "%-28s %14s %14s %6s %14s %14s %6s %14s %14s\n"
    printf format, "", "instructions", "", "", "bytes loaded", "", "", "bytes of SLM", ""
    printf format, "problem", "oneDNN", "xetune", "ratio", "oneDNN", "xetune", "ratio", "oneDNN", "xetune"
  }
  function two(x) { return sprintf("%.2f", x) }
  {
    name = $7
    for (i = 8; i <= NF; ++i) name = name " " $i
    printf format, name, $1, $4, two($4 / $1), $2, $5, two($5 / $2), $3, $6
    run += log($4 / $1)
    bytes += log($5 / $2)
  }
  END { printf format, "geometric mean", "", "", two(exp(run / NR)), "", "", two(exp(bytes / NR)), "", "" }' "$work/counts"
