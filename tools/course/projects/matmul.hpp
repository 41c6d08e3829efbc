// What each step of the matmul project promises, to its check and to the model.
#pragma once

#include "common/context.hpp"

namespace pop::exercise {

using Multiply = void(Context&, Tensor out, Tensor a, Tensor b);  // all dense

struct MatmulStep {
  Multiply* multiply;
  Type type;     // of a and b
  int multiple;  // of which m, n and k are
};

namespace matmul_1 {
Multiply multiply;
inline constexpr MatmulStep step = {multiply, Type::f32, 1};
}  // namespace matmul_1

namespace matmul_2 {
Multiply multiply;
inline constexpr MatmulStep step = {multiply, Type::f32, 1};
}  // namespace matmul_2

namespace matmul_3 {
Multiply multiply;
inline constexpr MatmulStep step = {multiply, Type::f32, 1};
}  // namespace matmul_3

namespace matmul_4 {
Multiply multiply;
inline constexpr MatmulStep step = {multiply, Type::f32, 16};
}  // namespace matmul_4

namespace matmul_5 {
Multiply multiply;
inline constexpr MatmulStep step = {multiply, Type::bf16, 16};
}  // namespace matmul_5

namespace matmul_6 {
Multiply multiply;
inline constexpr MatmulStep step = {multiply, Type::bf16, 16};
}  // namespace matmul_6

}  // namespace pop::exercise
