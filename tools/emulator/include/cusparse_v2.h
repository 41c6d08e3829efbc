// The emulator's stand-in for NVIDIA's header of this name.
#pragma once

#include "cusparse.h"
