// Attention for one new token of a model with grouped heads.
#pragma once

#include "04_attention/attention.hpp"

namespace pop::fast {

Attention cpu_grouped_decode;
Accepts<Attention> is_grouped_decode;

}  // namespace pop::fast
