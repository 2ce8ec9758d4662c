#!/usr/bin/env bash
# Usage: sycl.sh BUILD DPCPP
# Builds examples/sycl against an installed prefix, and runs it on Intel's CPU
# OpenCL runtime, which poses as a B580, and on the real driver, which executes
# nothing. Then the backend of torch.compile submits to a queue as it does for
# XPU tensors. DPCPP is the prefix of Intel's compiler, which this installs:
#   micromamba create -p DPCPP -c conda-forge dpcpp_impl_linux-64
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..") build=$(realpath "$1") dpcpp=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$build" --prefix prefix >/dev/null
PATH=$work/prefix/bin:$dpcpp/bin:$PATH
export XETUNE_CACHE_DIR=$work/cache
examples=prefix/share/xetune/examples
library=$(dirname "$work"/prefix/lib*/libxetune-runtime.so)
link=(-isystem "$dpcpp/include" -L "$dpcpp/lib" "-Wl,--disable-new-dtags,-rpath,$library:$dpcpp/lib")
icpx -fsycl -Wall -Wextra -Werror "${link[@]}" -I prefix/include -L "$library" \
  "$examples/sycl/linear.cc" -lxetune-runtime -o linear
# With a split K, a kernel is two launches and has scratch.
xetune tune "$examples/runtime/linear.yaml" --device model --target b580 --space '{split_k: 2}' --kernels 1 --budget 2 &>/dev/null
xetune bundle "$examples/runtime/linear.yaml" --target b580 --kernels 1 -o linear.xtb >/dev/null

# With the native code refused, the CPU runtime itself runs and orders the kernels.
on_cpu=(env STAND_IN_REFUSE_NATIVE=1 ONEAPI_DEVICE_SELECTOR='opencl:*' OCL_ICD_VENDORS="$dpcpp/etc/OpenCL/vendors"
  LD_LIBRARY_PATH="$dpcpp/lib:$dpcpp/lib/intel-ocl-cpu" LD_PRELOAD="$build/lib/OpenClStandIn.so")
echo "On the CPU runtime:"
"${on_cpu[@]}" ./linear linear.xtb 1 100

echo "On the real driver, where every result is wrong:"
# SYCL's newer adapter cannot make a context there: zeContextMakeMemoryResident fails.
ONEAPI_DEVICE_SELECTOR='level_zero:*' SYCL_UR_USE_LEVEL_ZERO_V2=0 \
  "$root/scripts/with-real-driver" bmg:0xe20b:5x4x8 ./linear linear.xtb 1 100 >log || true
cat log
test "$(grep -c launched log)" = 4

echo "From torch.compile:"
c++ -std=c++17 -w "${link[@]}" -shared -fPIC -x c++ - -lsycl -o queue.so <<'END'
#include <sycl/sycl.hpp>
extern "C" void *newQueue() { return new sycl::queue(sycl::property::queue::in_order()); }
extern "C" void waitFor(sycl::queue *queue) { queue->wait_and_throw(); }
END
"${on_cpu[@]}" PYTHONPATH=prefix/lib/python3/dist-packages \
  "${XDG_DATA_HOME:-$HOME/.local/share}/xetune/python/bin/python" "$root/tests/bench/sycl_stream.py"
