// Copies. A file of these holds no other copy, since a profile knows them only by their order.
#include "../trial.cuh"

void copy_trial(const char* name, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  trial(name, [&] { check(cudaMemcpy(to, from, bytes, kind)); });
}

int main() {
  constexpr size_t large = 128 << 20, medium = 1 << 20;
  std::vector<char> pageable(large);
  char *pinned = nullptr, *gpu = filled<char>(large), *other = filled<char>(large);
  check(cudaMallocHost(&pinned, large));

  copy_trial("pageable_to_gpu", gpu, pageable.data(), large, cudaMemcpyHostToDevice);
  copy_trial("pageable_to_host", pageable.data(), gpu, large, cudaMemcpyDeviceToHost);
  copy_trial("pinned_to_host", pinned, gpu, large, cudaMemcpyDeviceToHost);
  copy_trial("pinned_to_gpu", gpu, pinned, large, cudaMemcpyHostToDevice);
  copy_trial("megabyte_to_gpu", gpu, pageable.data(), medium, cudaMemcpyHostToDevice);
  copy_trial("number_to_host", pageable.data(), gpu, 4, cudaMemcpyDeviceToHost);
  copy_trial("within_gpu", other, gpu, large, cudaMemcpyDeviceToDevice);
}
