#include "tuner/worker/Protocol.h"
#include "codegen/system/ChildProcess.h"

#include <gmock/gmock.h>

namespace xetune {
using namespace testing;

/// Throws what the tuner would, had a worker thrown `error`.
static void relay(const auto &error) {
  Reply sent;
  try {
    std::rethrow_exception(std::make_exception_ptr(error));
  } catch (const std::exception &) {
    sent.failure = Failure::current();
  }
  Json::parse(dump(sent)).get<Reply>().failure->rethrow();
}

TEST(Protocol, EachErrorKeepsItsKind) {
  EXPECT_THAT([] { relay(CandidateError(Status::WrongResult, "off")); },
              Throws<CandidateError>(
                  Field(&CandidateError::status, Status::WrongResult)));
  EXPECT_THROW(relay(InputError("typo")), InputError);
  EXPECT_THROW(relay(Killed("signal")), Killed);
  EXPECT_THROW(relay(std::bad_alloc()), MachineError);
}

TEST(Protocol, AnErrorOfOurOwnIsNeverACandidates) {
  auto isOurs =
      ThrowsMessage<MachineError>(HasSubstr("fault in xetune itself"));
  EXPECT_THAT([] { relay(std::out_of_range("map::at")); }, isOurs);
  EXPECT_THAT([] { relay(std::bad_optional_access()); }, isOurs);
}

} // namespace xetune
