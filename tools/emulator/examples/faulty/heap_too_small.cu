// A kernel's malloc counts bytes too.
__global__ void sum_squares(int* out, int n) {
  int* squares = (int*)malloc(n);
  for (int i = 0; i < n; ++i) squares[i] = i * i;  // <- out-of-bounds
  out[0] = squares[out[0]];
  free(squares);
}

int main() {
  int* out;
  cudaMalloc(&out, sizeof(int));
  cudaMemset(out, 0, sizeof(int));
  sum_squares<<<1, 1>>>(out, 64);
  return cudaDeviceSynchronize() != cudaSuccess;
}
