#!/usr/bin/env bash
# Usage: workarounds.sh MLIR_OPT [BUILD]
# Runs the tests that watch our passes with another mlir-opt, and prints for each
# pass whether that release still has its fault. A test that fails there is a
# lead to follow: the fault is gone, or shows in another way.
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")/../..
compiler=$(readlink -f "$1")
build=$(readlink -f "${2:-$root/build}")
llvm=$(sed -n 's/^XETUNE_LIT:FILEPATH=\(.*\)\/lit$/\1/p' "$build/CMakeCache.txt")
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
ln -s "$llvm"/{FileCheck,not,split-file} "$tools"

# Our tests' patterns read SPIR-V as text, which MLIR 22 prints and later releases do not.
cat >"$tools/mlir-opt" <<'END'
#!/usr/bin/env python3
import os, re, subprocess, sys

done = subprocess.run([os.environ["NEWER"], *sys.argv[1:]], capture_output=True, text=True)
sys.stderr.write(done.stderr)
sys.stdout.write(done.stdout)
for text in re.findall(r'assembly = "(\\03\\02#\\07[^"]*)"', done.stdout):
    spirv = re.sub(rb"\\(\\|..)", lambda m: m[1] if len(m[1]) == 1 else bytes.fromhex(m[1].decode()), text.encode())
    listing = subprocess.run(["spirv-dis", "-"], input=spirv[: len(spirv) // 4 * 4], capture_output=True)
    print(listing.stdout.decode().replace("\n", "\\0A"))
sys.exit(done.returncode)
END
chmod +x "$tools/mlir-opt"

"$compiler" --version | grep -m 1 version
{ NEWER=$compiler "$llvm/lit" -a -j 2 --filter '\.mlir$' "$root/tests/codegen/compiler/upstream" \
  --param build="$build" --param llvm="$tools" || true; } |
  sed -nE 's|^(PASS\|FAIL): .*/([a-z-]+)\.mlir .*|\2 \1|p' | sort |
  while read -r pass outcome; do
    if ! "$compiler" --split-input-file='//--- ' --allow-unregistered-dialect -o /dev/null 2>/dev/null \
      < <(sed -E 's|^//--- .*|//--- |' "$root/tests/codegen/compiler/upstream/$pass.mlir"); then
      verdict="unknown: this release does not read the test"
    elif [[ $outcome == PASS ]]; then
      verdict="still needed"
    else
      verdict="could go"
    fi
    printf '%-28s %s\n' "$pass" "$verdict"
  done
