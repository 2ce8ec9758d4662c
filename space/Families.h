// Declares every family. Few files include this, so that adding one rebuilds
// little.
#pragma once

#include "space/Family.h"

namespace xetune {

// The build lists each <Name>Family.cpp in this folder's subfolders.
#define XETUNE_FAMILY(name) Family name##Family();
#include "space/Families.inc"
#undef XETUNE_FAMILY

} // namespace xetune
