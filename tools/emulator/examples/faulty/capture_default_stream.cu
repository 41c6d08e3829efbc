// A launch during a capture names no stream.
// advice: Name the captured stream
__global__ void fill(float* data) { data[threadIdx.x] = 1; }

int main() {
  float* data;
  cudaMalloc(&data, 64 * sizeof(float));
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  fill<<<1, 64>>>(data);  // <- illegal-capture
  cudaGraph_t graph;
  return cudaStreamEndCapture(stream, &graph) != cudaSuccess;
}
