// Problems whose kernel is the user's own source. Each edit of the source makes
// a new problem, which is a revision of the same kernel.
#pragma once

#include "space/Kernel.h"

#include <memory>

namespace xetune {

struct SourceFile {
  /// Without its folder.
  std::string name;
  std::string text;
  auto operator<=>(const SourceFile &) const = default;
};

/// The files that a problem holds a copy of. Most problems have none.
std::vector<SourceFile> sourceFilesOf(const Problem &problem);

/// What all revisions of a kernel have in common. A problem without source
/// files is its own identity.
Problem identityOf(const Problem &problem);

/// The problem as it may be shipped or published: its identity, and the hash of
/// its source in place of the text and of any paths.
Problem withoutSources(const Problem &problem);

/// The problem as a run file would state it, given a path for each of its
/// source files. A file without a path keeps the stored text.
Problem withSourcePaths(Problem problem,
                        const std::vector<std::optional<std::string>> &paths);

/// Whether loading a problem also parses its kernel. A run file may name a
/// broken one, or one that only another compiler can read.
enum class Sources { Checked, Unchecked };

/// A kernel for its knobs alone, of which no source is parsed.
std::unique_ptr<Kernel> bindUnread(const Problem &problem);

} // namespace xetune
