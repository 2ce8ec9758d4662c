// The problems of a model, from whichever file describes it.
#pragma once

#include "space/Problem.h"

namespace xetune {

class Extraction {
public:
  struct Found {
    Problem problem;
    /// Its calls in one forward pass.
    double weight = 1;
    Strings names;
    /// The time of one call, where the input has one from a GPU.
    std::optional<double> loggedUs;
    /// Whether the host's clock took that time, around a launch and a wait.
    bool isHostTime = false;
    /// The one size of its range that matters, if the others only have to work.
    std::optional<int64_t> usualSize;
  };
  struct PassedOver {
    double calls = 0, timeUs = 0;
  };

  /// Takes a canonical problem. Equal ones are merged, and each name is made
  /// unique.
  void add(Found found);
  void passOver(const std::string &what, double calls = 0, double timeUs = 0);
  /// Says how a problem differs from what the input asks for. Once for each
  /// text.
  void remark(const std::string &text);

  /// In the order of their first calls.
  const std::vector<Found> &problems() const { return all; }
  /// The remarks, and then what was passed over, the largest share first.
  Strings notes() const;

private:
  std::vector<Found> all;
  std::map<Problem, size_t> positions;
  std::map<std::string, size_t> owners;
  std::map<std::string, PassedOver> passedOver;
  Strings remarks;
};

struct ExtractOptions {
  /// For IR, the range of each `?`.
  std::string dynamic;
  /// For a model's config: sizes or ranges, of the tokens in a forward pass and
  /// of the keys that they see.
  std::string tokens, context;
  /// Either of these asks for a server's problems: the size or range of the
  /// sequences in a pass, and the keys in a page of the cache.
  std::string batch;
  int64_t pageSize = 0;
  int64_t tensorParallel = 1;
  /// In place of a model's own type, and for shapes that name none.
  std::string dtype;
  /// In place of the type that a model gives its cache.
  std::string kvDtype;
  /// How many forward passes a log holds.
  double passes = 1;

  bool isForServer() const { return !batch.empty() || pageSize > 0; }
};

/// Tells the formats apart by their contents. A path of "-" is standard input,
/// and a folder stands for its config.json.
Extraction extractProblems(std::string path, const ExtractOptions &options);

} // namespace xetune
