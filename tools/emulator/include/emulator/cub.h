// The part of CUB that the emulator covers. It stands in for each of CUB's headers.
#pragma once
#pragma GCC system_header

#include "cub/block.h"
#include "cub/block_items.h"
#include "cub/device_reduce.h"
#include "cub/device_select.h"
#include "cub/device_sort.h"
#include "libcudacxx/standard.h"
