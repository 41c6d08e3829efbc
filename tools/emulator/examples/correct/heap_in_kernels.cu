// One kernel makes objects, and the next uses and deletes them. Each warp then adds up its results.
#include "../arrays.cuh"

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area() const = 0;
};

struct Square : Shape {
  __device__ explicit Square(int length) : side(static_cast<int*>(malloc(sizeof(int)))) {
    *side = length;
  }
  __device__ ~Square() override { free(side); }
  __device__ int area() const override { return *side * *side; }
  int* side;
};

struct Counted {
  __device__ ~Counted() { ++*ends; }
  int* ends;
};

__global__ void make(Shape** shapes) { shapes[threadIdx.x] = new Square(threadIdx.x); }

__global__ void __maxnreg__(64) use(int* out, Shape** shapes) {
  int ends = 0;
  Counted* three = new Counted[3];
  for (int i = 0; i < 3; ++i) three[i].ends = &ends;
  delete[] three;
  const int value = shapes[threadIdx.x]->area() - ends * __isGlobal(out);
  delete shapes[threadIdx.x];
  out[threadIdx.x] = __reduce_add_sync(0xffffffff, value) + __reduce_min_sync(0xffffffff, value);
}

int main() {
  DeviceArray<Shape*> shapes(32);
  DeviceArray<int> out(32);
  make<<<1, 32>>>(shapes.data);
  use<<<1, 32>>>(out.data, shapes.data);
  return compare(out.to_host(), std::vector<int>(32, 31 * 32 * 63 / 6 - 3 * 32 - 3));
}
