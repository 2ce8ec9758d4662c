# Script mode. Writes the versions that trials and cached binaries are keyed by.
# The lowering's version is a hash of its sources INPUTS, so that no change to
# it can be forgotten.
set(hashes "")
foreach(input IN LISTS INPUTS)
  file(SHA256 ${input} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 lowering "${hashes}")
string(SUBSTRING ${lowering} 0 12 lowering)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
{"xetune", "${VERSION}"},
{"lowering", "${lowering}"},
{"llvm", "${LLVM_VERSION}"},
]])
