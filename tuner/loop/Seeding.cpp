#include "tuner/loop/Seeding.h"

#include "db/storage/Similarity.h"
#include "space/Ranges.h"

namespace xetune {

Seeding::Seeding(const std::vector<Job> &jobs, size_t devices)
    : jobs(jobs), devices(devices), hasEnded(jobs.size()) {
  for (const Job &job : jobs) {
    Kind &kind = kinds[kindOf(job.problem)];
    kind.jobs.push_back(places.size());
    places.emplace_back(&kind, kind.jobs.size() - 1);
  }
}

size_t Seeding::awaited(size_t rank) const {
  constexpr size_t kOverlapping = 12;
  return rank < devices
             ? 0
             : std::max((rank + 3) / 4,
                        rank - std::min(rank, kOverlapping * devices));
}

void Seeding::release(Kind &kind, std::vector<size_t> &ready) const {
  while (kind.begun < kind.jobs.size() && awaited(kind.begun) <= kind.ended)
    ready.push_back(kind.jobs[kind.begun++]);
}

std::vector<size_t> Seeding::first() {
  std::vector<size_t> ready;
  for (auto &[name, kind] : kinds)
    release(kind, ready);
  return ready;
}

std::vector<size_t> Seeding::after(size_t job) {
  std::scoped_lock lock(mutex);
  hasEnded[job] = true;
  Kind &kind = *places[job].first;
  while (kind.ended < kind.jobs.size() && hasEnded[kind.jobs[kind.ended]])
    ++kind.ended;
  std::vector<size_t> ready;
  release(kind, ready);
  return ready;
}

std::set<Problem> Seeding::concurrentWith(size_t job) const {
  const auto &[kind, rank] = places[job];
  std::set<Problem> others;
  for (size_t other = awaited(rank);
       other < kind->jobs.size() && awaited(other) <= rank; ++other)
    if (other != rank)
      others.insert(unpinned(jobs[kind->jobs[other]].problem));
  return others;
}

} // namespace xetune
