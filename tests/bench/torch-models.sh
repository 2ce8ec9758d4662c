#!/usr/bin/env bash
# Usage: torch-models.sh BUILD
# Decodes with four tiny models of Transformers, through torch.compile and a
# bundle on the cpu device, and compares their logits with PyTorch's.
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
XETUNE=$(realpath "$1")/bin/xetune
export XETUNE PYTHONPATH=$root/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"${XDG_DATA_HOME:-$HOME/.local/share}/xetune/python/bin/python" -B \
  "$root/tests/python/Inputs/models_test.py" llama:extract qwen3_moe gemma3_text:bf16 gpt_oss
