#include "codegen/compiler/intel/Assembly.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace xetune {

/// The part of a line from its mnemonic on, without a predicate such as `(W)`.
static llvm::StringRef dropPredicate(llvm::StringRef line) {
  return line.starts_with("(") ? line.split(')').second.ltrim() : line;
}

static void count(llvm::StringRef instruction, LoopMix &mix) {
  // The disassembler describes each message in a comment.
  llvm::StringRef message = instruction.split("//").second;
  if (instruction.starts_with("dpas"))
    ++mix.dpas;
  else if (!instruction.starts_with("send"))
    ++mix.arithmetic;
  else if (message.contains("ss[")) // Scratch is reached by surface state.
    ++mix.spills;
  else if (message.contains("store"))
    ++mix.stores;
  else if (message.contains("rd:0;"))
    ++mix.prefetches;
  else
    ++mix.loads;
}

LoopMix mainLoopMix(std::string_view assembly) {
  std::vector<llvm::StringRef> instructions;
  llvm::StringMap<size_t> labels;
  LoopMix best;
  size_t endOfLast = 0;
  for (llvm::StringRef text : llvm::split(assembly, '\n')) {
    llvm::StringRef line = dropPredicate(text.trim());
    if (line.empty() || line.starts_with("//"))
      continue;
    if (line.consume_back(":")) {
      // Each kernel's labels start anew.
      if (line == "L0")
        labels.clear();
      labels[line] = instructions.size();
      continue;
    }
    instructions.push_back(line);

    // A jump to a label that has been seen closes a loop.
    size_t at = line.find(" L");
    auto start = labels.find(line.substr(at).ltrim().split(' ').first);
    if (start == labels.end())
      continue;
    LoopMix mix;
    for (llvm::StringRef inside : llvm::drop_begin(instructions, start->second))
      count(inside, mix);
    // A loop around another one with dpas is not where the time goes.
    if (mix.dpas > best.dpas && start->second >= endOfLast)
      best = mix;
    if (mix.dpas > 0)
      endOfLast = instructions.size();
  }
  return best;
}

} // namespace xetune
