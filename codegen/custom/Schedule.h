// The `transform.tune.knob`s of a transform script.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// The options of each knob that has no value yet. They are empty unless they
/// are a list of whole numbers.
std::map<std::string, Shape> knobsOfSchedule(const std::string &text);

/// Gives each such knob the placeholder of its name as its value.
std::string withKnobsAsPlaceholders(std::string text);

} // namespace xetune
