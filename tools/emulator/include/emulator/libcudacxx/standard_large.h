// The headers of cuda::std that take long to compile, and that few kernels use.
#pragma once
#pragma GCC system_header

#include <algorithm>
#include <chrono>
#include <complex>
#include <iterator>
#include <memory>
#include <numeric>
#include <string_view>
#include <variant>

#include "standard.h"
