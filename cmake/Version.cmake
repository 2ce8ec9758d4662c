# Script mode. Writes the versions that trials and cached binaries are keyed by.
# Those of the lowering and the verifier are hashes of their sources, LOWERING
# and VERIFIER, so that no change to either can be forgotten.
function(hash_files result)
  set(hashes "")
  foreach(input IN LISTS ARGN)
    file(SHA256 ${input} hash)
    string(APPEND hashes ${hash})
  endforeach()
  string(SHA256 hash "${hashes}")
  string(SUBSTRING ${hash} 0 12 hash)
  set(${result} ${hash} PARENT_SCOPE)
endfunction()

hash_files(lowering ${LOWERING})
hash_files(verifier ${VERIFIER})
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
{"xetune", "${VERSION}"},
{"lowering", "${lowering}"},
{"verifier", "${verifier}"},
{"llvm", "${LLVM_VERSION}"},
]])
