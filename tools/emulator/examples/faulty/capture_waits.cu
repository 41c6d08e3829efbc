// The host waits for a stream whose work is only being recorded.
// advice: End the capture
__global__ void fill(float* data) { data[threadIdx.x] = 1; }

int main() {
  float* data;
  cudaMalloc(&data, 64 * sizeof(float));
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  fill<<<1, 64, 0, stream>>>(data);
  cudaStreamSynchronize(stream);  // <- illegal-capture
  cudaGraph_t graph;
  return cudaStreamEndCapture(stream, &graph) != cudaSuccess;
}
