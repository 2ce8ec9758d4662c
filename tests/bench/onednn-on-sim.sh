#!/usr/bin/env bash
# Has OpenVINO launch oneDNN's GEMMs and its own attention on the simulator, and
# compares each result with NumPy's. It needs `scripts/setup --tests`.
#
#   tests/bench/onednn-on-sim.sh [b580|ptl ['KIND SIZE SIZE SIZE'...]]
set -euo pipefail
cd "$(dirname "$0")/../.."

state=${XDG_DATA_HOME:-$HOME/.local/share}/xetune
declare -A gpus=([b580]=bmg:0xe20b:5x4x8 [ptl]=ptl:0xb080:2x6x8)
export TARGET=${1:-b580} OPENCL_LAYERS=${BUILD:-$PWD/build}/lib/SimLayer.so
cases=("${@:2}")
if ((${#cases[@]} == 0)); then
  cases=({f16,int4,int4-int8}" "{"1 4096 4096","77 1000 1152","1024 2048 1024"} "attention "{"2 100 64","4 512 128"})
fi
status=0
for each in "${cases[@]}"; do
  read -ra words <<<"$each"
  scripts/with-real-driver "${gpus[$TARGET]}" "$state/python/bin/python" \
    tests/measure/sim/openvino.py "$state/openvino" "${words[@]}" || status=1
done
exit $status
