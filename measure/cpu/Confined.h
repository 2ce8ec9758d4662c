// Runs machine code that was made from a user's text, which may have come from
// somebody else's database.
#pragma once

#include "measure/Device.h"

namespace xetune {

/// Runs `work` in a child process that can compute, allocate and start threads.
/// It can open nothing, and reach no other process. Its changes to `buffers`
/// are copied back, and all others are lost. Throws the `CandidateError` of
/// `work`, or one that starts with `name` if the child crashes or is not done
/// within `seconds`.
std::string runConfined(const std::string &name, Buffers &buffers,
                        double seconds,
                        const std::function<std::string()> &work);

/// Ends such a child from below frames that an exception cannot pass.
[[noreturn]] void failConfined(const CandidateError &error);

/// A program of the cpu device, with each of its runs in such a child.
std::unique_ptr<Program> confined(std::unique_ptr<Program> program);

} // namespace xetune
